// SPDX-License-Identifier: MIT
/*
 * Replays one-operator models against the outputs of TensorFlow Lite's reference kernels, on the
 * NPU and on the host. The cases are those committed, or those of the file that is named;
 * tests/oracle/make_cases.py writes them.
 */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "ops/operand.h"
#include "paths.h"
#include "sim/stream.h"
#include "support/model_runner.h"
#include "support/test.h"

#define OPCODE_LIMIT 256
/* For float32 results that are marked as approximate, relative to the largest of them. */
#define TOLERANCE 1e-5f

struct replay {
	struct neutron_blob rest;
	char name[96];
	unsigned int cases, npu_cases, failures;
	bool seen[OPCODE_LIMIT], seen_kinds[OP_KIND_COUNT];
};

static struct neutron_blob next_blob(struct replay *replay)
{
	struct neutron_blob blob;

	assert_true(replay->rest.size >= 4);
	blob = (struct neutron_blob){ replay->rest.data + 4, load_u32(replay->rest.data) };
	assert_true(replay->rest.size - 4 >= blob.size);
	replay->rest =
		(struct neutron_blob){ blob.data + blob.size, replay->rest.size - 4 - blob.size };
	return blob;
}

/* The next blob, and the model's tensor of the same size; NULL after the last of both. */
static uint8_t *next_tensor(struct replay *replay, const struct model_runner *runner,
			    enum neutron_direction direction, uint32_t index,
			    struct neutron_blob *blob)
{
	size_t size;
	uint8_t *tensor = model_runner_tensor(runner, direction, index, &size);

	*blob = next_blob(replay);
	assert_int_equal(size, blob->size);
	return tensor;
}

/* The first byte of the first element that differs, or the size. */
static size_t find_difference(const struct replay *replay, const uint8_t *actual,
			      struct neutron_blob expected)
{
	float largest = 0;
	size_t i = 0;

	if (replay->name[0] != '~') {
		while (i < expected.size && actual[i] == expected.data[i])
			i++;
		return i;
	}

	/* A sum that cancels keeps the rounding errors of its terms. */
	for (size_t n = 0; n < expected.size / sizeof(float); n++)
		largest = fmaxf(largest, fabsf(load_float(expected.data, n)));
	while (i < expected.size &&
	       fabsf(load_float(actual + i, 0) - load_float(expected.data + i, 0)) <=
		       TOLERANCE * fmaxf(largest, 1))
		i += sizeof(float);
	return i;
}

static void compare(struct replay *replay, const char *place, const uint8_t *actual,
		    struct neutron_blob expected)
{
	size_t i = find_difference(replay, actual, expected);

	if (i == expected.size)
		return;
	print_error("%s, on %s: byte %zu is %u, not %u\n", replay->name, place, i, actual[i],
		    expected.data[i]);
	replay->failures++;
}

/* The device took the best path for this processor. The others must agree with it. */
static void check_other_paths(struct replay *replay, const struct neutron_graph *graph)
{
	struct isa_instruction instruction;
	struct stream_reader reader;
	struct microcode microcode;

	assert_int_equal(microcode_parse(graph->microcode, &microcode, NULL), 0);
	reader = stream_open(&microcode);
	while (stream_next(&reader, &instruction)) {
		const char *path = find_differing_path(&instruction, replay->cases);

		if (path)
			fail_msg("%s: the %s kernels differ", replay->name, path);
		replay->seen[instruction.opcode] = true;
	}
}

static void report_refusal(struct replay *replay, const struct neutron_error *error)
{
	print_error("%s: %s\n", replay->name, error->message);
	replay->failures++;
}

/* Feed the case's inputs, which come next, and compare its outputs. */
static void run_case(struct replay *replay, struct model_runner *runner, const char *place)
{
	struct neutron_error error;
	struct neutron_blob blob;
	uint8_t *tensor;

	for (uint32_t i = 0; (tensor = next_tensor(replay, runner, NEUTRON_INPUT, i, &blob)); i++)
		memcpy(tensor, blob.data, blob.size);
	if (model_runner_run(runner, &error))
		report_refusal(replay, &error);
	for (uint32_t i = 0; (tensor = next_tensor(replay, runner, NEUTRON_OUTPUT, i, &blob)); i++)
		compare(replay, place, tensor, blob);
}

static void run_on_host(struct replay *replay, struct neutron_blob model, bool plain)
{
	struct model_runner runner;
	struct neutron_error error;

	if (plain ? model_runner_open_plain(&runner, model.data, model.size, &error) :
		    model_runner_open_host(&runner, model.data, model.size, &error))
		report_refusal(replay, &error);
	else
		run_case(replay, &runner, plain ? "the host's plain path" : "the host");
	model_runner_close(&runner);
}

/* False if the compiler leaves the operator on the host. */
static bool run_on_npu(struct replay *replay, struct neutron_blob model)
{
	struct model_runner runner;
	struct neutron_error error;
	int ret = model_runner_open(&runner, model.data, model.size, &error);

	if (ret && ret != -ENOEXEC)
		report_refusal(replay, &error);
	if (!ret) {
		run_case(replay, &runner, "the NPU");
		check_other_paths(replay, neutron_model_get_info(runner.model)->graphs[0]);
	}
	model_runner_close(&runner);
	return !ret;
}

static bool is_named(const struct replay *replay, const char *operator_name)
{
	const char *name = replay->name + (replay->name[0] == '~');
	size_t length = strlen(operator_name);

	return !strncmp(name, operator_name, length) && name[length] == ' ';
}

static void skip_list(struct replay *replay)
{
	while (next_blob(replay).size)
		;
}

static void replay_case(struct replay *replay, bool compiled)
{
	struct neutron_blob name = next_blob(replay), model = next_blob(replay);
	const struct neutron_blob tensors = replay->rest;

	snprintf(replay->name, sizeof(replay->name), "%.*s", (int)name.size, name.data);
	replay->npu_cases += run_on_npu(replay, model);
	for (int plain = 0; !compiled && plain < 2; plain++) {
		replay->rest = tensors;
		run_on_host(replay, model, plain);
	}
	replay->rest = tensors;
	skip_list(replay);
	skip_list(replay);
	for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++)
		replay->seen_kinds[kind] |= is_named(replay, op_kind_name(kind));
	replay->cases++;
}

static struct replay replay_file(const char *path, bool compiled)
{
	struct replay replay = { 0 };
	void *file = read_file(path, &replay.rest.size);

	replay.rest.data = file;
	while (replay.rest.size)
		replay_case(&replay, compiled);
	free(file);

	print_message("%u cases, %u of them on the NPU too, %u failures\n", replay.cases,
		      replay.npu_cases, replay.failures);
	assert_int_not_equal(replay.cases, 0);
	assert_int_equal(replay.failures, 0);
	return replay;
}

static void assert_every_opcode_seen(const struct replay *replay)
{
	for (uint32_t opcode = 0; opcode < OPCODE_LIMIT; opcode++)
		if (isa_opcode_name(opcode) && !replay->seen[opcode])
			fail_msg("no case has the instruction %s", isa_opcode_name(opcode));
}

static void every_operator_matches_its_reference_kernel(void **state)
{
	struct replay replay = replay_file(*state, false);

	assert_every_opcode_seen(&replay);
	/* These two kinds have cases under their names in a .tflite, SLICE and NeutronTable. */
	for (enum op_kind kind = OP_FOREIGN + 1; kind < OP_KIND_COUNT; kind++)
		if (!replay.seen_kinds[kind] && kind != OP_DYNAMIC_SLICE && kind != OP_TABLE)
			fail_msg("no case has the operator %s", op_kind_name(kind));
}

/* These files are never made again: they stand for the models that users have compiled. */
static void version_1_microcode_still_runs(void **state)
{
	replay_file("tests/models/virt-isa-1.cases", true);
}

static void version_2_microcode_still_runs(void **state)
{
	struct replay replay = replay_file("tests/models/virt-isa-2.cases", true);

	assert_every_opcode_seen(&replay);
}

static void the_first_releases_operators_keep_their_results(void **state)
{
	replay_file("tests/models/operators.cases", false);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(every_operator_matches_its_reference_kernel,
					  argc > 1 ? argv[1] : "tests/models/all-operators.cases"),
		cmocka_unit_test(version_1_microcode_still_runs),
		cmocka_unit_test(version_2_microcode_still_runs),
		cmocka_unit_test(the_first_releases_operators_keep_their_results),
	};

	return cmocka_run_group_tests_name("sim/oracle", tests, NULL, NULL);
}
