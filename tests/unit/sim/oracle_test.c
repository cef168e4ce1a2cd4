// SPDX-License-Identifier: MIT
/*
 * Replays one-operator models against the outputs of TensorFlow Lite's reference kernels. The cases
 * are those committed, or those of the file that is named; tests/oracle/make_cases.py writes them.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "paths.h"
#include "sim/stream.h"
#include "support/model_runner.h"
#include "support/test.h"

#define OPCODE_LIMIT 256

struct replay {
	struct neutron_blob rest;
	char name[64];
	unsigned int cases, failures;
	bool seen[OPCODE_LIMIT];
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

static void compare(struct replay *replay, const uint8_t *actual, struct neutron_blob expected)
{
	for (size_t i = 0; i < expected.size; i++) {
		if (actual[i] != expected.data[i]) {
			print_error("%s: byte %zu is %d, not %d\n", replay->name, i,
				    (int8_t)actual[i], (int8_t)expected.data[i]);
			replay->failures++;
			return;
		}
	}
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

static void replay_case(struct replay *replay)
{
	struct neutron_blob name = next_blob(replay), model = next_blob(replay), blob;
	struct model_runner runner;
	struct neutron_error error;
	uint8_t *tensor;

	snprintf(replay->name, sizeof(replay->name), "%.*s", (int)name.size, name.data);
	if (model_runner_open(&runner, model.data, model.size, &error))
		fail_msg("%s: %s", replay->name, error.message);

	for (uint32_t i = 0; (tensor = next_tensor(replay, &runner, NEUTRON_INPUT, i, &blob)); i++)
		memcpy(tensor, blob.data, blob.size);
	if (model_runner_run(&runner, &error))
		fail_msg("%s: %s", replay->name, error.message);
	for (uint32_t i = 0; (tensor = next_tensor(replay, &runner, NEUTRON_OUTPUT, i, &blob)); i++)
		compare(replay, tensor, blob);

	check_other_paths(replay, neutron_model_get_info(runner.model)->graphs[0]);
	model_runner_close(&runner);
	replay->cases++;
}

static struct replay replay_file(const char *path)
{
	struct replay replay = { 0 };
	void *file = read_file(path, &replay.rest.size);

	replay.rest.data = file;
	while (replay.rest.size)
		replay_case(&replay);
	free(file);

	print_message("%u cases, %u wrong outputs\n", replay.cases, replay.failures);
	assert_int_not_equal(replay.cases, 0);
	assert_int_equal(replay.failures, 0);
	return replay;
}

static void every_operator_matches_its_reference_kernel(void **state)
{
	struct replay replay = replay_file(*state);
	struct replay first = replay_file("tests/models/virt-isa-1.cases");

	for (uint32_t opcode = 0; opcode < OPCODE_LIMIT; opcode++)
		if (first.seen[opcode] && !replay.seen[opcode])
			fail_msg("no case has %s", isa_opcode_name(opcode));
}

/* That file is never made again: it stands for the models that users have compiled. */
static void version_1_microcode_still_runs(void **state)
{
	replay_file("tests/models/virt-isa-1.cases");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(every_operator_matches_its_reference_kernel,
					  argc > 1 ? argv[1] : "tests/models/operators.cases"),
		cmocka_unit_test(version_1_microcode_still_runs),
	};

	return cmocka_run_group_tests_name("sim/oracle", tests, NULL, NULL);
}
