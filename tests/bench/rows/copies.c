// SPDX-License-Identifier: MIT
/* The runner's strided copies. Their plain form is a loop over the bytes. */
#include <err.h>

#include "base/util.h"
#include "runner/copy.h"
#include "subject.h"
#include "support/random.h"

#define RANK 4

/* A part of a row-major tensor goes to a part of one whose axes are in another order. */
struct copy_case {
	const char *name;
	uint32_t sizes[RANK], order[RANK];
	bool has_table;
};

static const struct copy_case typical[] = {
	{ "transposition", { 1, 1, 6400, 80 }, { 0, 1, 3, 2 }, false },
	{ "transposition_table", { 1, 1, 6400, 80 }, { 0, 1, 3, 2 }, true },
	{ "shuffle", { 40, 40, 2, 24 }, { 0, 1, 3, 2 }, false },
	{ "short_runs", { 1, 8400, 4, 16 }, { 0, 2, 1, 3 }, false },
	{ "table", { 1, 1, 80, 8400 }, { 0, 1, 2, 3 }, true },
};

struct run {
	struct mapped_copy copy;
	struct guarded sides[2];
};

const char *copy_family(size_t family)
{
	return family < ARRAY_SIZE(typical) ? typical[family].name : NULL;
}

static void run_plain(void *context)
{
	const struct run *run = context;
	const struct strided *map = &run->copy.map;
	ptrdiff_t places[2] = { map->offset[FROM], map->offset[TO] };
	uint32_t index[STRIDED_MAX_RANK] = { 0 };

	for (size_t left = strided_bytes(map); left; left--) {
		uint8_t byte = run->sides[FROM].data[places[FROM]];

		run->sides[TO].data[places[TO]] = run->copy.table ? run->copy.table[byte] : byte;
		for (uint32_t axis = 0; axis < map->rank; axis++) {
			bool wraps = ++index[axis] == map->axes[axis].size;

			for (int side = FROM; side <= TO; side++)
				places[side] += (wraps ? 1 - (ptrdiff_t)index[axis] : 1) *
						map->axes[axis].stride[side];
			if (!wraps)
				break;
			index[axis] = 0;
		}
	}
}

static void run_prepared(void *context)
{
	const struct run *run = context;

	mapped_copy_run(&run->copy, run->sides[TO].data, run->sides[FROM].data);
}

static void vary(struct copy_case *drawn, uint64_t *seed)
{
	uint32_t *swapped = &drawn->order[random_next(seed) % RANK], last = drawn->order[RANK - 1];

	for (int axis = 0; axis < RANK; axis++)
		drawn->sizes[axis] = random_between(seed, 1, 4);
	drawn->sizes[random_between(seed, 1, RANK - 1)] = random_between(seed, 1, 300);
	drawn->sizes[random_between(seed, 2, RANK - 1)] = random_between(seed, 1, 90);
	if (random_next(seed) % 3)
		return;
	drawn->order[RANK - 1] = *swapped;
	*swapped = last;
}

/* Now and then an axis has a margin, or is read backwards or at every other index. */
static size_t lay_out(const struct copy_case *drawn, struct op_view *view, enum strided_side side,
		      uint64_t *seed, bool varies)
{
	ptrdiff_t stride = 1;

	for (int place = RANK; place--;) {
		uint32_t axis = side == TO ? drawn->order[place] : (uint32_t)place;
		uint64_t twist = varies ? random_next(seed) % 16 : UINT64_MAX;
		ptrdiff_t size = drawn->sizes[axis], step = twist == 0 && side == FROM ? 2 : 1;

		view->stride[axis] = stride * step;
		if (twist == 1 && side == FROM) {
			view->offset += (size - 1) * stride;
			view->stride[axis] = -stride;
		}
		view->offset += twist == 2 ? stride : 0;
		stride *= size * step + (twist == 2 ? 3 : 0);
	}
	return stride;
}

/* One that only adds, or one that is flat outside a range of keys. A typical one is flat nowhere. */
static void draw_table(uint8_t *table, uint64_t *seed, bool is_typical)
{
	uint8_t entries[OP_TABLE_SIZE], flip = random_next(seed) % 2 ? 0x80 : 0;
	int count = is_typical ? OP_TABLE_SIZE :
				 random_between(seed, 0, 4) * 64 + random_between(seed, -1, 1);
	int size = MIN(MAX(count, 1), OP_TABLE_SIZE),
	    first = random_between(seed, 0, OP_TABLE_SIZE - size);

	random_fill(seed, entries, sizeof(entries));
	for (int i = 0; i < OP_TABLE_SIZE; i++)
		table[i ^ flip] = count < 0 ? (uint8_t)(entries[0] + i) :
					      entries[MIN(MAX(i - first, 0), size - 1)];
}

struct outcome try_copy(const struct trial *trial)
{
	struct copy_case drawn = typical[trial->family];
	struct op_copy elements = { .rank = RANK };
	uint64_t seed = trial->seed;
	size_t element_size = trial->typical || seed % 2 ? 1 : 1 << random_between(&seed, 0, 3);
	uint8_t table[OP_TABLE_SIZE];
	struct neutron_error error;
	struct arena arena = { 0 };
	struct outcome outcome;
	struct run run = { 0 };
	size_t bytes[2];

	if (!trial->typical)
		vary(&drawn, &seed);
	for (int axis = 0; axis < RANK; axis++)
		elements.size[axis] = drawn.sizes[axis];
	bytes[FROM] = element_size * lay_out(&drawn, &elements.from, FROM, &seed, !trial->typical);
	bytes[TO] = element_size * lay_out(&drawn, &elements.to, TO, &seed, !trial->typical);
	for (int side = FROM; side <= TO; side++)
		run.sides[side] = guarded_create(bytes[side], &seed);

	draw_table(table, &seed, trial->typical);
	run.copy.table = drawn.has_table ? table : NULL;
	run.copy.map = strided_from_op(&elements, element_size);
	if (mapped_copy_prepare(&run.copy, &arena, &error))
		errx(1, "%s", error.message);

	outcome = observe(trial, trial->level == LEVEL_PLAIN ? run_plain : run_prepared, &run,
			  run.sides[TO].data, bytes[TO]);
	for (int side = FROM; side <= TO; side++)
		guarded_free(&run.sides[side]);
	arena_release(&arena);
	return outcome;
}
