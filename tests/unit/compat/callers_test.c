// SPDX-License-Identifier: MIT
/* What the LiteRT delegate, ExecuTorch and ONNX Runtime do, with the fields that they leave unset. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "node.h"
#include "support/random.h"

#define GARBAGE 0xa5
/* Slots after the data tensors: the blobs among the inputs; scratch, profile and debug. */
#define EXTRA_SLOTS 3

/* @size bytes of garbage, with a page after them that faults. */
static void *fenced(size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	uint8_t *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
	return memset(pages + page - size, GARBAGE, size);
}

/* The blobs, in an otherwise uninitialised structure of @size bytes. */
static NeutronModelConfig *careless_config(const struct node *node, size_t size)
{
	return memcpy(fenced(size), &node->config, offsetof(NeutronModelConfig, timeoutSeconds));
}

static void litert_copies_with_several_tensors(void **state)
{
	int8_t wide[MIXER_ELEMENTS * 4], a[MIXER_ELEMENTS], b[MIXER_ELEMENTS];
	int8_t sum[MIXER_ELEMENTS], copy[sizeof(wide)], shifted[MIXER_ELEMENTS];
	const void *inputs[3 + EXTRA_SLOTS] = { wide, a, b, fenced(0), fenced(0), fenced(0) };
	void *outputs[3 + EXTRA_SLOTS] = { sum, copy, shifted, fenced(0), fenced(0), fenced(0) };
	NeutronDataConfig data = { .inputs = inputs, .outputs = outputs };
	struct node node = node_create(sample_mixer());
	NeutronModelHandle handle = NULL;
	uint64_t seed = 1;

	/* It initialises for each graph, and never undoes that. */
	assert_none(neutronInit());
	assert_none(neutronInit());
	assert_none(neutronModelPrepare(&node.config, &handle));
	for (int run = 0; run < 2; run++) {
		random_fill(&seed, wide, sizeof(wide));
		random_fill(&seed, a, sizeof(a));
		random_fill(&seed, b, sizeof(b));
		assert_none(neutronRunBlocking(handle, &data));
		assert_memory_equal(copy, wide, sizeof(wide));
		for (int i = 0; i < MIXER_ELEMENTS; i++) {
			assert_int_equal(sum[i], add_saturating(a[i], b[i]));
			assert_int_equal(shifted[i], add_saturating(b[i], MIXER_ADDEND));
		}
	}
	assert_none(neutronModelUnprepare(handle));
	assert_none(neutronModelUnprepare(NULL));
	node_destroy(&node);
}

static void litert_chains_two_nodes_with_zero_copy(void **state)
{
	const void *inputs[2][1 + EXTRA_SLOTS] = { 0 };
	void *outputs[2][1 + EXTRA_SLOTS] = { 0 };
	NeutronModelHandle handles[2];
	NeutronDataConfig data[2];

	for (int i = 0; i < 2; i++) {
		handles[i] = prepare_sample(
			ADDER(.elements = ADDER_ELEMENTS, .addend = i ? ADDER_ADDEND - 1 : 1), 0);
		data[i] = (NeutronDataConfig){ .inputs = inputs[i], .outputs = outputs[i] };
		assert_none(neutronDataSetup(handles[i], &data[i]));
		assert_null(inputs[i][1]);
		assert_null(outputs[i][1]);
	}
	for (int run = 0; run < 3; run++) {
		adder_fill((void *)inputs[0][0], run);
		assert_none(neutronRunBlocking(handles[0], &data[0]));
		memcpy((void *)inputs[1][0], outputs[0][0], ADDER_ELEMENTS);
		assert_none(neutronRunBlocking(handles[1], &data[1]));
		assert_true(adder_is_right(outputs[1][0], run));
	}
	for (int i = 0; i < 2; i++)
		assert_none(neutronModelUnprepare(handles[i]));
}

static void executorch_brings_its_own_context_and_a_short_config(void **state)
{
	struct node node = node_create(USUAL_ADDER);
	NeutronModelConfig *config =
		careless_config(&node, offsetof(NeutronModelConfig, subgraphName));
	NeutronDataConfig *data = fenced(sizeof(*data));
	NeutronModelHandle own_memory = fenced(0), handle = own_memory;

	assert_true(neutronGetModelContextSize() > 0);
	assert_none(neutronInit());
	assert_none(neutronModelPrepare(config, &handle));
	assert_ptr_not_equal(handle, own_memory);
	assert_none(neutronSetConfig(fenced(sizeof(NeutronConfig))));

	/* The arrays and the buffers move between runs, and the model outlives the library's use. */
	for (int run = 0; run < 4; run++) {
		int8_t *tensors = malloc((size_t)2 * ADDER_ELEMENTS);

		data->inputs = (const void *[]){ tensors };
		data->outputs =
			(void *[]){ tensors + ADDER_ELEMENTS, fenced(0), fenced(0), fenced(0) };
		adder_fill(tensors, run);
		assert_none(neutronResume());
		assert_none(neutronRunBlocking(handle, data));
		assert_none(neutronSuspend());
		assert_true(adder_is_right(tensors + ADDER_ELEMENTS, run));
		assert_none(neutronDeinit());
		free(tensors);
	}
	assert_none(neutronModelUnprepare(handle));
	node_destroy(&node);
}

static void executorch_gets_the_profile_on_request(void **state)
{
	static int8_t input[ADDER_ELEMENTS], output[ADDER_ELEMENTS];
	struct neutron_profile_record *records = fenced(3 * sizeof(*records));
	NeutronDataConfig data = {
		.inputs = (const void *[]){ input },
		.outputs = (void *[]){ output, fenced(0), records, fenced(0) },
	};
	NeutronModelHandle handle;

	setenv("NEUTRON_COMPAT_PROFILE", "1", 1);
	handle = prepare_sample(USUAL_ADDER, 60);
	unsetenv("NEUTRON_COMPAT_PROFILE");
	assert_none(neutronRunBlocking(handle, &data));
	assert_int_equal(records[1].stop.opcode, NEUTRON_PROFILE_KERNEL_CALL);
	assert_int_equal(records[2].start.opcode, 0);
	assert_none(neutronModelUnprepare(handle));
}

struct caller {
	pthread_t thread;
	NeutronModelHandle handle;
	NeutronDataConfig *data;
	uint64_t seed;
	int failures;
};

static void *call_repeatedly(void *argument)
{
	int8_t input[ADDER_ELEMENTS], output[ADDER_ELEMENTS];
	struct caller *caller = argument;

	caller->data->inputs[0] = input;
	caller->data->outputs[0] = output;
	for (uint64_t seed = caller->seed; seed < caller->seed + 10; seed++) {
		adder_fill(input, seed);
		caller->failures += neutronRunBlocking(caller->handle, caller->data) ||
				    !adder_is_right(output, seed);
	}
	return NULL;
}

static void onnx_runtime_sets_little_and_runs_from_several_threads(void **state)
{
	struct node node = node_create(USUAL_ADDER);
	NeutronModelHandle *handle = fenced(sizeof(*handle));
	struct caller callers[4];
	void *slots = fenced(0);

	assert_none(neutronInit());
	assert_error(allocateBuffer(UINT64_C(4) << 29, &slots, true), DRIVER_UNSUPPORTED);
	assert_null(slots);
	assert_none(
		neutronModelPrepare(careless_config(&node, sizeof(NeutronModelConfig)), handle));

	for (int i = 0; i < 4; i++) {
		callers[i] = (struct caller){ .handle = *handle,
					      .data = fenced(sizeof(NeutronDataConfig)),
					      .seed = UINT64_C(100) * i };
		callers[i].data->inputs = fenced(sizeof(void *));
		callers[i].data->outputs = fenced(sizeof(void *));
		assert_int_equal(
			pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]), 0);
	}
	for (int i = 0; i < 4; i++) {
		pthread_join(callers[i].thread, NULL);
		assert_int_equal(callers[i].failures, 0);
	}
	assert_none(neutronModelUnprepare(*handle));
	assert_error(releaseBuffer(slots), DRIVER_UNSUPPORTED);
	node_destroy(&node);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(litert_copies_with_several_tensors),
		cmocka_unit_test(litert_chains_two_nodes_with_zero_copy),
		cmocka_unit_test(executorch_brings_its_own_context_and_a_short_config),
		cmocka_unit_test(executorch_gets_the_profile_on_request),
		cmocka_unit_test(onnx_runtime_sets_little_and_runs_from_several_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
