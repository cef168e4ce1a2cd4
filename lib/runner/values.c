// SPDX-License-Identifier: MIT
#include "runner/values.h"

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

/* A tensor of more pieces is stored before it is moved again, which keeps scheduling linear. */
#define MAX_MOVED_PIECES 32

void value_free(struct value *value)
{
	free(value->pieces);
	value->pieces = NULL;
	value->piece_count = 0;
}

static int add_piece(struct value *value, const struct piece *piece, struct neutron_error *error)
{
	struct piece *pieces = array_make_room(value->pieces, value->piece_count, sizeof(*pieces));

	if (!pieces)
		return out_of_memory(error);
	value->pieces = pieces;
	pieces[value->piece_count++] = *piece;
	return 0;
}

int value_set_storage(struct value *value, const struct schedule *schedule, int32_t storage,
		      struct neutron_error *error)
{
	struct piece whole = { .storage = storage, .step = NO_STEP };

	value_free(value);
	value->is_written = true;
	value->bytes = schedule->storages[storage].bytes;
	whole.map = strided_whole(value->bytes);
	return value->bytes ? add_piece(value, &whole, error) : 0;
}

static int add_copy(struct schedule *schedule, const struct piece *piece, int32_t storage,
		    struct account account, struct neutron_error *error)
{
	struct task task = {
		.kind = TASK_COPY,
		.stage = piece->step == NO_STEP ? account.stage : TIMED_AS_HOST,
		.step = piece->step == NO_STEP ? account.step : piece->step,
		.input_count = 1,
		.output_count = 1,
		.copy = arena_alloc(&schedule->memory, 1, sizeof(*task.copy)),
	};
	int index = task.copy ? schedule_add_task(schedule, &task, error) : out_of_memory(error);
	struct place *operands;

	if (index < 0)
		return index;
	task.copy->table = piece->table;
	task.copy->map = piece->map;
	operands = task_operands(schedule, &schedule->tasks[index]);
	operands[FROM].storage = piece->storage;
	operands[TO].storage = storage;
	return 0;
}

int value_copy_to(const struct value *value, struct schedule *schedule, int32_t storage,
		  struct account account, struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; i < value->piece_count && !ret; i++)
		ret = add_copy(schedule, &value->pieces[i], storage, account, error);
	return ret;
}

int value_store(struct value *value, struct schedule *schedule, struct account account,
		struct neutron_error *error)
{
	const struct piece *piece = value->pieces;
	int storage, ret;

	if (value->piece_count == 1 && !piece->table && strided_is_contiguous(&piece->map) &&
	    schedule->storages[piece->storage].bytes == value->bytes)
		return piece->storage;

	storage = schedule_add_storage(schedule, &(struct storage){ .bytes = value->bytes }, error);
	if (storage < 0)
		return storage;
	ret = value_copy_to(value, schedule, storage, account, error);
	ret = ret ?: value_set_storage(value, schedule, storage, error);
	return ret ?: storage;
}

static bool can_move(const struct value *from, const struct strided *map)
{
	struct strided joined;

	if (from->piece_count > MAX_MOVED_PIECES)
		return false;
	for (uint32_t i = 0; i < from->piece_count; i++)
		if (strided_join(&from->pieces[i].map, map, &joined) == STRIDED_TANGLED)
			return false;
	return true;
}

int value_move(struct value *to, struct value *from, const struct strided *map, uint32_t step,
	       struct schedule *schedule, struct account account, struct neutron_error *error)
{
	int stored = can_move(from, map) ? 0 : value_store(from, schedule, account, error);
	int ret = MIN(stored, 0);

	for (uint32_t i = 0; i < from->piece_count && !ret; i++) {
		struct piece piece = from->pieces[i];

		if (step != NO_STEP)
			piece.step = step;
		if (strided_join(&from->pieces[i].map, map, &piece.map) == STRIDED_JOINED)
			ret = add_piece(to, &piece, error);
	}
	return ret;
}

/* @result is NULL for a table that changes nothing. */
static int chain_tables(struct schedule *schedule, const uint8_t *first, const uint8_t *second,
			const uint8_t **result, struct neutron_error *error)
{
	uint8_t *chained = arena_alloc(&schedule->memory, OP_TABLE_SIZE, 1);

	if (!chained)
		return out_of_memory(error);
	*result = NULL;
	for (unsigned int i = 0; i < OP_TABLE_SIZE; i++) {
		chained[i] = second[first ? first[i] : i];
		if (chained[i] != i)
			*result = chained;
	}
	return 0;
}

int value_look_up(struct value *to, const struct value *from, const uint8_t *table, uint32_t step,
		  struct schedule *schedule, struct neutron_error *error)
{
	const uint8_t *chained = NULL;
	int ret = 0;

	for (uint32_t i = 0; i < from->piece_count && !ret; i++) {
		struct piece piece = from->pieces[i];

		if (!i || piece.table != from->pieces[i - 1].table)
			ret = chain_tables(schedule, piece.table, table, &chained, error);
		piece.table = chained;
		piece.step = step;
		ret = ret ?: add_piece(to, &piece, error);
	}
	return ret;
}

bool values_are_akin(const struct value *a, const struct value *b)
{
	return a->piece_count == 1 && b->piece_count == 1 &&
	       a->pieces->storage == b->pieces->storage &&
	       strided_equal(&a->pieces->map, &b->pieces->map);
}
