// SPDX-License-Identifier: MIT
/* What one inference costs in steady state, counted outside the library. */
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "board.h"
#include "support/child.h"

#define RUNS 20

static struct neutron_error error;
static _Atomic unsigned long allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*): how glibc lets a program wrap its allocator */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */

void *malloc(size_t size)
{
	allocations++;
	return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	allocations++;
	return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	allocations++;
	return __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	allocations++;
	return __libc_memalign(alignment, size);
}

/* Planar floats in and out, which is the most that the host ever does. */
static int infer(struct neutron_job *job)
{
	static const struct neutron_quantization unit = { 1, 0, -128, 127,
							  NEUTRON_ROUNDING_TFLITE };
	static const int32_t shape[] = { 1, 5, 10, ADDER_ELEMENTS / 50 };
	static const struct neutron_data_format planar = {
		.size = sizeof(planar),
		.type = NEUTRON_TYPE_FLOAT32,
		.rank = 4,
		.shape = shape,
		.quantization = &unit,
	};
	static float input[ADDER_ELEMENTS], output[ADDER_ELEMENTS];
	int ret;

	input[77]++;
	ret = neutron_job_set_input(job, 0, input, sizeof(input), &planar, &error);
	ret = ret ?: neutron_job_run(job, &error);
	ret = ret ?: neutron_job_get_output(job, 0, output, sizeof(output), &planar, &error);
	return ret ?: output[77] != input[77] + ADDER_ADDEND;
}

static struct sim_fixture warm_rig(const char *device)
{
	struct sample file =
		ADDER(.elements = ADDER_ELEMENTS, .addend = ADDER_ADDEND, .unused_weights = 1 << 20,
		      .channels_last_input = true, .channels_last_output = true);
	struct sim_fixture rig = sim_fixture_create(device, file, SESSION(.job_count = 2));

	assert_ok(infer(rig.job), &error);
	return rig;
}

/* It stops before and after @runs inferences. Its exit status is the number of allocations. */
static void be_traced(int runs)
{
	struct neutron_job *job = warm_rig(npu.paths.node).job;
	unsigned long before = allocations;
	pid_t self = getpid();
	int ret = (int)ptrace(PTRACE_TRACEME, 0, NULL, NULL);

	kill(self, SIGSTOP);
	for (int i = 0; i < runs; i++)
		ret |= infer(job);
	kill(self, SIGSTOP);
	_exit(ret || allocations - before > 100 ? 101 : (int)(allocations - before));
}

/* In a child, because the firmware's thread in this process makes calls and allocates too. */
static int count_system_calls(int runs, int *allocated)
{
	int status, stops = 0;
	pid_t child = fork();

	if (!child)
		be_traced(runs);
	assert_int_equal(waitpid(child, &status, 0), child);
	do {
		assert_int_equal(ptrace(PTRACE_SYSCALL, child, NULL, NULL), 0);
		assert_int_equal(waitpid(child, &status, 0), child);
		stops++;
	} while (WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
	assert_int_equal(ptrace(PTRACE_DETACH, child, NULL, NULL), 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	*allocated = WEXITSTATUS(status);
	/* A call stops the child on its way in and on its way out. The last call is the kill(). */
	return stops / 2 - 1;
}

static void an_inference_is_two_system_calls_and_no_allocation(void **state)
{
	int allocated;

	assert_int_equal(count_system_calls(0, &allocated), 0);
	assert_int_equal(count_system_calls(RUNS, &allocated), 2 * RUNS);
	assert_int_equal(allocated, 0);
	assert_int_equal(npu_counters(&npu).jobs_done, RUNS + 2);
}

/*
 * Two calls take the node and two hold off signals. The job itself takes a check of its buffer,
 * INFERENCE_CREATE, poll(), INFERENCE_STATE, CACHE_SYNC, INFERENCE_STATE and close(). One unlocks.
 */
static void on_nxps_node_it_is_twelve_system_calls_and_no_allocation(void **state)
{
	int allocated, calls = count_system_calls(RUNS, &allocated);

	/* A job that a busy machine delays by seconds takes two more. */
	assert_in_range(calls, 12 * RUNS, 13 * RUNS - 1);
	assert_int_equal(allocated, 0);
}

static void nxps_node_allocates_nothing_with_jobs_in_flight(void **state)
{
	pid_t child = child_start();

	if (!child) {
		struct sim_fixture rig = sim_fixture_create(*state, USUAL_ADDER, SESSION());
		int fd = neutron_job_get_fd(rig.job, &error);
		unsigned long before = allocations;

		for (int i = 0; i < RUNS; i++)
			child_requires(!adder_start(rig.job, i, &error) &&
				       becomes_readable(fd, -1) &&
				       !adder_finish(rig.job, i, &error));
		child_requires(allocations == before);
		_exit(0);
	}
	assert_child_succeeds(child);
}

static void only_the_inputs_and_outputs_are_synced(void **state)
{
	struct sim_fixture rig = warm_rig(npu.paths.node);
	struct neutron_virt_counters before = npu_counters(&npu), after;
	size_t output_bytes = ADDER_ELEMENTS + rig.graph->profile_bytes;

	for (int i = 0; i < RUNS; i++)
		assert_ok(infer(rig.job), &error);
	after = npu_counters(&npu);
	/* Tensors are rounded up to cache lines. The driver cleans the outputs before a job too. */
	assert_in_range((after.bytes_to_device - before.bytes_to_device) / RUNS, ADDER_ELEMENTS,
			ADDER_ELEMENTS + output_bytes + 189);
	assert_in_range((after.bytes_from_device - before.bytes_from_device) / RUNS, output_bytes,
			output_bytes + 126);
	sim_fixture_destroy(&rig);
}

static void sim_allocates_nothing_either(void **state)
{
	unsigned long before = allocations;
	struct sim_fixture rig;

	npu_unplug(&npu);
	rig = warm_rig("sim");
	assert_int_not_equal(allocations, before);
	before = allocations;
	for (int i = 0; i < RUNS; i++)
		assert_ok(infer(rig.job), &error);
	assert_int_equal(allocations, before);
	sim_fixture_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BOARD_TEST(an_inference_is_two_system_calls_and_no_allocation),
		VENDOR_TEST(on_nxps_node_it_is_twelve_system_calls_and_no_allocation),
		VENDOR_TEST(nxps_node_allocates_nothing_with_jobs_in_flight),
		BOARD_TEST(only_the_inputs_and_outputs_are_synced),
		BOARD_TEST(sim_allocates_nothing_either),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
