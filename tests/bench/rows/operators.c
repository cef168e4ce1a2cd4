// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdlib.h>

#include "cases.h"
#include "ops/host/classes.h"
#include "ops/simd/fast.h"
#include "subject.h"

struct run {
	struct op_prepared prepared;
	struct op_buffers buffers;
};

const char *operator_family(size_t family)
{
	return families[family].name;
}

static void run_once(void *context)
{
	const struct run *run = context;

	op_run(&run->prepared, &run->buffers, NULL);
}

static struct guarded aligned_memory(size_t bytes, uint64_t *seed)
{
	return guarded_create(align_up(bytes, OP_SCRATCH_ALIGNMENT), seed);
}

struct outcome try_operator(const struct trial *trial)
{
	struct guarded inputs[MAX_CASE_INPUTS] = { 0 }, output, state, scratch;
	struct row_case drawn = { .op = { families[trial->family].kind, .output_count = 1 } };
	const void *addresses[MAX_CASE_INPUTS];
	struct neutron_error error;
	uint64_t seed = trial->seed;
	struct outcome outcome;
	struct run run;

	families[trial->family].draw(&drawn, &seed, trial->typical);
	drawn.op.inputs = drawn.inputs;
	drawn.op.outputs = &drawn.output;
	if (op_check(&drawn.op, &error))
		errx(1, "%s: %s", families[trial->family].name, error.message);
	for (uint32_t i = 0; i < drawn.op.input_count; i++) {
		inputs[i] = guarded_create(op_bytes(&drawn.inputs[i]), &seed);
		addresses[i] = inputs[i].data;
	}

	run.prepared = op_class_measure(op_class_of(&drawn.op), &drawn.op,
					trial->level == LEVEL_PLAIN ? NULL : fast_simd_best());
	output = guarded_create(op_bytes(&drawn.output), &seed);
	state = aligned_memory(run.prepared.state_bytes, &seed);
	scratch = aligned_memory(run.prepared.scratch_bytes, &seed);
	op_class_prepare(&run.prepared, state.data);
	run.buffers =
		(struct op_buffers){ addresses, (void *[]){ output.data }, scratch.data, NULL };
	outcome = observe(trial, run_once, &run, output.data, op_bytes(&drawn.output));

	for (uint32_t i = 0; i < drawn.op.input_count; i++)
		guarded_free(&inputs[i]);
	guarded_free(&output);
	guarded_free(&state);
	guarded_free(&scratch);
	return outcome;
}
