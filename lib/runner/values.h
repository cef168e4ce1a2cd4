/* SPDX-License-Identifier: MIT */
/*
 * The tensors of a plan while it is scheduled. An operator that only moves elements, or only maps
 * each byte through a table, makes no task. Its result stays a recipe: a list of pieces that say where
 * in older storages its bytes are. A chain of such operators thus becomes one copy for each piece,
 * which is made only when something needs the tensor in memory.
 */
#ifndef RUNNER_VALUES_H
#define RUNNER_VALUES_H

#include "runner/schedule.h"

#define NO_STEP UINT32_MAX

struct piece {
	int32_t storage;
	uint32_t step; /* the last host operator that it stands for, or NO_STEP */
	const uint8_t *table; /* optional */
	struct strided map; /* from the storage to the tensor */
};

/* Zeroed, it is a tensor that nothing has written. */
struct value {
	bool is_written;
	size_t bytes;
	uint32_t piece_count;
	struct piece *pieces;
};

/* Whose time a copy is, if it stands for no host operator. */
struct account {
	enum task_stage stage;
	uint32_t step;
};

void value_free(struct value *value);

/* Make it the whole of @storage. */
int value_set_storage(struct value *value, const struct schedule *schedule, int32_t storage,
		      struct neutron_error *error);

/* Add the tasks that write it to @storage. */
int value_copy_to(const struct value *value, struct schedule *schedule, int32_t storage,
		  struct account account, struct neutron_error *error);

/* Return the storage that holds it and nothing else, after making one if there is none. */
int value_store(struct value *value, struct schedule *schedule, struct account account,
		struct neutron_error *error);

/* Add to @to the pieces that @map takes from @from, which is stored first if that is the only way. */
int value_move(struct value *to, struct value *from, const struct strided *map, uint32_t step,
	       struct schedule *schedule, struct account account, struct neutron_error *error);

/* Make @to the bytes of @from, mapped through @table. */
int value_look_up(struct value *to, const struct value *from, const uint8_t *table, uint32_t step,
		  struct schedule *schedule, struct neutron_error *error);

/* Whether the two differ in nothing but the table of their one piece. */
bool values_are_akin(const struct value *a, const struct value *b);

#endif
