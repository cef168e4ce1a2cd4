// SPDX-License-Identifier: MIT
/* A pass is a nest of loops around a kernel, which takes the innermost axes. */
#include "runner/copy.h"

#include "base/error.h"
#include "base/util.h"
#include "ops/simd/fast.h"
#include "runner/shuffles.h"

/* A run of this many adjacent bytes is worth a call of its own. */
#define LONG_RUN 32
/* A matrix with a side of this many bytes gets the best of the transposition's tiles. */
#define LONG_SIDE 256

typedef void kernel_fn(const struct copy_pass *pass, uint8_t *to, const uint8_t *from);

struct copy_pass {
	kernel_fn *kernel;
	const struct layout_simd *simd;
	bool in_place; /* it reads the target, too */
	size_t run; /* adjacent bytes on both sides */
	struct strided_axis inner[2]; /* the kernel's */
	const uint8_t *table;
	const struct byte_table *vector_table; /* NULL for the plain loop */
	const struct row_simd *rows;
	struct shuffles shuffles;
	struct strided loops;
};

static void look_up_runs(const struct copy_pass *pass, uint8_t *to, const uint8_t *from)
{
	const struct strided_axis axis = pass->inner[0];
	const struct strided_rows rows = { to, from, axis.stride[TO], axis.stride[FROM],
					   axis.size };
	const uint8_t *table = pass->table;
	const ptrdiff_t run = (ptrdiff_t)pass->run;

	if (pass->vector_table) {
		pass->rows->look_up(pass->vector_table, &rows, run);
		return;
	}
	for (ptrdiff_t row = 0; row < axis.size; row++)
		for (ptrdiff_t i = 0; i < run; i++)
			to[row * rows.to_stride + i] = table[from[row * rows.from_stride + i]];
}

static inline __attribute__((always_inline)) void move_each(struct strided_axis axis, uint8_t *to,
							    const uint8_t *from, size_t run)
{
#pragma GCC unroll 4
	for (ptrdiff_t i = 0; i < axis.size; i++)
		memcpy(to + i * axis.stride[TO], from + i * axis.stride[FROM], run);
}

/* With a constant size, memcpy() is one load and one store. Two that overlap do the sizes between. */
static inline __attribute__((always_inline)) void
move_short(const struct copy_pass *pass, uint8_t *to, const uint8_t *from, size_t part)
{
	const struct strided_axis axis = pass->inner[0];
	size_t rest = pass->run - part;

	if (!rest) {
		move_each(axis, to, from, part);
		return;
	}
	for (ptrdiff_t i = 0; i < axis.size; i++) {
		memcpy(to + i * axis.stride[TO], from + i * axis.stride[FROM], part);
		memcpy(to + i * axis.stride[TO] + rest, from + i * axis.stride[FROM] + rest, part);
	}
}

static void move_runs(const struct copy_pass *pass, uint8_t *to, const uint8_t *from)
{
	if (pass->run > 64)
		move_each(pass->inner[0], to, from, pass->run);
	else if (pass->run >= 32)
		move_short(pass, to, from, 32);
	else if (pass->run >= 16)
		move_short(pass, to, from, 16);
	else if (pass->run >= 8)
		move_short(pass, to, from, 8);
	else if (pass->run >= 4)
		move_short(pass, to, from, 4);
	else if (pass->run >= 2)
		move_short(pass, to, from, 2);
	else
		move_short(pass, to, from, 1);
}

static void transpose(const struct copy_pass *pass, uint8_t *to, const uint8_t *from)
{
	pass->simd->transpose(&(struct layout_transposition){
		.dst = to,
		.src = from,
		.dst_stride = pass->inner[1].stride[TO],
		.src_stride = pass->inner[0].stride[FROM],
		.rows = pass->inner[0].size,
		.columns = pass->inner[1].size,
		.element_size = pass->run,
	});
}

static void shuffle(const struct copy_pass *pass, uint8_t *to, const uint8_t *from)
{
	shuffles_run(&pass->shuffles, pass->inner[0], to, from);
}

static struct strided_axis take_axis(struct strided *loops, uint32_t index)
{
	struct strided_axis axis = { .size = 1 };

	if (index < loops->rank) {
		axis = loops->axes[index];
		memmove(&loops->axes[index], &loops->axes[index + 1],
			(--loops->rank - index) * sizeof(axis));
	}
	return axis;
}

static struct copy_pass begin_pass(const struct strided *map)
{
	struct copy_pass pass = { .simd = layout_best_simd(), .run = 1, .loops = *map };

	if (map->rank && map->axes[0].stride[FROM] == 1 && map->axes[0].stride[TO] == 1)
		pass.run = take_axis(&pass.loops, 0).size;
	return pass;
}

/* One axis is dense in the target and another in the source. */
static bool try_transposition(struct copy_pass *pass, ptrdiff_t min_bytes)
{
	const struct strided_axis *rows = pass->loops.axes;
	ptrdiff_t size = (ptrdiff_t)pass->run;

	if (size > 8 || (size & (size - 1)) || pass->loops.rank < 2 || rows->stride[TO] != size ||
	    rows->stride[FROM] <= 0)
		return false;
	for (uint32_t i = 1; i < pass->loops.rank; i++) {
		const struct strided_axis *columns = &pass->loops.axes[i];

		if (columns->stride[FROM] != size ||
		    MAX(rows->size, columns->size) * size < min_bytes)
			continue;
		pass->inner[1] = take_axis(&pass->loops, i);
		pass->inner[0] = take_axis(&pass->loops, 0);
		pass->kernel = transpose;
		return true;
	}
	return false;
}

/* The kernel's loop should be long enough to pay for its call, and otherwise the innermost. */
static void use_runs(struct copy_pass *pass, kernel_fn *kernel)
{
	const struct strided_axis *axes = pass->loops.axes;
	uint32_t best = 0;

	for (uint32_t i = 1; i < pass->loops.rank && axes[best].size * pass->run < LONG_RUN; i++)
		if (axes[i].size > axes[best].size)
			best = i;
	pass->inner[0] = take_axis(&pass->loops, best);
	pass->kernel = kernel;
}

static int choose_movement(struct copy_pass *pass, const struct strided *map, struct arena *arena,
			   struct neutron_error *error)
{
	struct strided loops = *map;
	int ret;

	if (try_transposition(pass, LONG_SIDE))
		return 0;
	ret = pass->run < SHUFFLE_BYTES ? shuffles_plan(&pass->shuffles, &loops, arena, error) : 0;
	if (pass->shuffles.count) {
		pass->loops = loops;
		pass->inner[0] = take_axis(&pass->loops, 0);
		pass->kernel = shuffle;
	} else if (!try_transposition(pass, LONG_RUN)) {
		use_runs(pass, move_runs);
	}
	return ret;
}

static int use_table(struct copy_pass *pass, const uint8_t *table, struct arena *arena,
		     struct neutron_error *error)
{
	struct byte_table *prepared;

	pass->table = table;
	pass->rows = fast_simd_best()->rows;
	use_runs(pass, look_up_runs);
	if (!pass->rows || pass->run < ROW_LANES)
		return 0;

	prepared = arena_alloc(arena, 1, sizeof(*prepared));
	if (!prepared)
		return out_of_memory(error);
	byte_table_init(prepared, table);
	pass->vector_table = prepared;
	return 0;
}

/* The bytes that @map writes, each copied onto itself. */
static struct strided target_of(const struct strided *map)
{
	struct strided target = *map;

	target.offset[FROM] = target.offset[TO];
	for (uint32_t i = 0; i < target.rank; i++)
		target.axes[i].stride[FROM] = target.axes[i].stride[TO];
	strided_normalize(&target);
	return target;
}

int mapped_copy_prepare(struct mapped_copy *copy, struct arena *arena, struct neutron_error *error)
{
	struct copy_pass passes[2] = { begin_pass(&copy->map) };
	struct strided target = target_of(&copy->map);
	struct copy_pass *kept;
	int ret;

	/* A table is quick on long runs, so it may be better applied to the finished target. */
	passes[1] = begin_pass(&target);
	copy->pass_count = 1;
	if (copy->table && (passes[0].run >= ROW_LANES || passes[1].run < ROW_LANES)) {
		ret = use_table(&passes[0], copy->table, arena, error);
	} else {
		ret = choose_movement(&passes[0], &copy->map, arena, error);
		if (!ret && copy->table) {
			passes[copy->pass_count++].in_place = true;
			ret = use_table(&passes[1], copy->table, arena, error);
		}
	}
	if (ret)
		return ret;

	kept = arena_alloc(arena, copy->pass_count, sizeof(*kept));
	if (!kept)
		return out_of_memory(error);
	copy->passes = memcpy(kept, passes, copy->pass_count * sizeof(*kept));
	return 0;
}

static void run_loops(const struct copy_pass *pass, uint32_t rank, uint8_t *to, const uint8_t *from)
{
	const struct strided_axis *axis;

	if (!rank) {
		pass->kernel(pass, to, from);
		return;
	}
	axis = &pass->loops.axes[rank - 1];
	for (ptrdiff_t i = 0; i < axis->size; i++)
		run_loops(pass, rank - 1, to + i * axis->stride[TO], from + i * axis->stride[FROM]);
}

void mapped_copy_run(const struct mapped_copy *copy, uint8_t *to, const uint8_t *from)
{
	for (uint32_t i = 0; i < copy->pass_count; i++) {
		const struct copy_pass *pass = &copy->passes[i];

		run_loops(pass, pass->loops.rank, to + pass->loops.offset[TO],
			  (pass->in_place ? to : from) + pass->loops.offset[FROM]);
	}
}
