// SPDX-License-Identifier: MIT
/* An inference's life: its states, its descriptor, threads and fork(). */
#include <poll.h>
#include <pthread.h>

#include "fixture.h"
#include "support/child.h"

#define GRAPHS 3

static struct neutron_inference *new_inference(struct neutron_runner *runner)
{
	struct neutron_inference *inference;

	ok(neutron_inference_create(runner, &inference, &error));
	return inference;
}

static struct neutron_inference *load_relay(uint32_t graphs, uint32_t flags)
{
	struct neutron_runner *runner = load_file(relay_model(graphs), OPTIONS(.flags = flags));
	struct neutron_inference *inference = new_inference(runner);

	neutron_runner_free(runner);
	return inference;
}

static int fill(struct neutron_inference *inference, int seed, struct neutron_error *failure)
{
	float input[RELAY_SIZE];

	relay_fill(input, seed);
	return neutron_inference_set_input(inference, 0, input, sizeof(input), NULL, failure);
}

static bool gave(struct neutron_inference *inference, int seed)
{
	float output[RELAY_SIZE];

	return !neutron_inference_get_output(inference, 0, output, sizeof(output), NULL, NULL) &&
	       relay_is_right(output, seed, neutron_inference_get_info(inference)->graph_count);
}

static void test_calls_out_of_order_are_refused(void **state)
{
	struct neutron_inference *inference = load_relay(GRAPHS, 0);
	float data[RELAY_SIZE];
	void *memory;

	refused(neutron_inference_run(inference, &error), -ENODATA, "input 0 was never set");
	refused(neutron_inference_wait(inference, 0, &error), -EINVAL, "not submitted");
	refused(neutron_inference_get_output(inference, 0, data, sizeof(data), NULL, &error),
		-ENODATA, "run it first");
	ok(fill(inference, 1, &error));
	ok(neutron_inference_submit(inference, &error));

	refused(neutron_inference_submit(inference, &error), -EBUSY, "in flight");
	refused(fill(inference, 2, &error), -EBUSY, "in flight");
	refused(neutron_inference_get_output(inference, 0, data, sizeof(data), NULL, &error),
		-EBUSY, "in flight");
	refused(neutron_inference_get_memory(inference, NEUTRON_INPUT, 0, &memory, NULL, &error),
		-EBUSY, "in flight");

	for (int again = 0; again < 2; again++)
		ok(neutron_inference_wait(inference, NEUTRON_WAIT_FOREVER, &error));
	assert_true(gave(inference, 1));
	/* Freeing waits for the graph. */
	ok(neutron_inference_submit(inference, &error));
	neutron_inference_free(inference);
}

static void test_a_runner_has_as_many_inferences_as_it_was_asked_for(void **state)
{
	struct neutron_runner *runner = load_file(relay_model(1), OPTIONS(.inference_count = 2));
	struct neutron_inference *first = new_inference(runner), *second = new_inference(runner);

	refused(neutron_inference_create(runner, &first, &error), -EBUSY, "inference_count");
	neutron_inference_free(first);
	first = new_inference(runner);
	neutron_runner_free(runner);
	neutron_inference_free(second);

	ok(fill(first, 5, &error));
	ok(neutron_inference_run(first, &error));
	assert_true(gave(first, 5));
	neutron_inference_free(first);
}

static void drive_through_descriptors(uint32_t graphs)
{
	enum {
		COUNT = 4,
		RUNS = 40
	};
	struct neutron_runner *runner =
		load_file(relay_model(graphs), OPTIONS(.inference_count = COUNT));
	struct neutron_inference *inferences[COUNT];
	int seeds[COUNT], started = 0, ended = 0;
	struct pollfd fds[COUNT];

	for (int i = 0; i < COUNT; i++) {
		inferences[i] = new_inference(runner);
		ok(fill(inferences[i], seeds[i] = started++, &error));
		ok(neutron_inference_submit(inferences[i], &error));
		fds[i] = (struct pollfd){ neutron_inference_get_fd(inferences[i], &error), POLLIN,
					  0 };
	}
	while (ended < RUNS) {
		assert_true(poll(fds, COUNT, 300000) > 0);
		for (int i = 0; i < COUNT; i++) {
			if (!fds[i].revents ||
			    neutron_inference_wait(inferences[i], 0, &error) == -EINPROGRESS)
				continue;
			assert_true(gave(inferences[i], seeds[i]));
			ended++;
			if (started == RUNS)
				continue;
			ok(fill(inferences[i], seeds[i] = started++, &error));
			ok(neutron_inference_submit(inferences[i], &error));
		}
	}

	/* A blocking run leaves the descriptor quiet too. */
	ok(neutron_inference_run(inferences[0], &error));
	assert_int_equal(poll(fds, COUNT, 0), 0);
	for (int i = 0; i < COUNT; i++) {
		assert_int_equal(neutron_inference_get_fd(inferences[i], &error), fds[i].fd);
		neutron_inference_free(inferences[i]);
	}
	neutron_runner_free(runner);
}

static void test_descriptors_drive_several_inferences(void **state)
{
	drive_through_descriptors(1);
	drive_through_descriptors(GRAPHS);
}

static void *run_many(void *runner)
{
	bool right = true;

	for (int seed = 0; seed < 30 && right; seed++) {
		struct neutron_inference *inference = NULL;

		right = !neutron_inference_create(runner, &inference, NULL) &&
			!fill(inference, seed, NULL) &&
			!(seed % 2 ? neutron_inference_run(inference, NULL) :
			  neutron_inference_submit(inference, NULL) ?:
				     neutron_inference_wait(inference, 300000, NULL)) &&
			gave(inference, seed);
		neutron_inference_free(inference);
	}
	return right ? runner : NULL;
}

static void test_threads_share_a_runner(void **state)
{
	pthread_t threads[6];
	struct neutron_runner *runner =
		load_file(relay_model(GRAPHS), OPTIONS(.inference_count = 6));

	for (int i = 0; i < 6; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, run_many, runner), 0);
	for (int i = 0; i < 6; i++) {
		void *result;

		pthread_join(threads[i], &result);
		assert_ptr_equal(result, runner);
	}
	neutron_runner_free(runner);
}

static void test_a_child_can_only_free_what_it_inherits(void **state)
{
	struct neutron_runner *runner =
		load_file(relay_model(GRAPHS), OPTIONS(.inference_count = 3));
	struct neutron_inference *idle = new_inference(runner), *busy = new_inference(runner),
				 *third;
	struct pollfd ready = { neutron_inference_get_fd(busy, &error), POLLIN, 0 };
	pid_t child;

	ok(fill(idle, 1, &error));
	ok(fill(busy, 2, &error));
	ok(neutron_inference_submit(busy, &error));
	child = child_start();
	if (!child) {
		child_requires(fill(idle, 3, &error) == -ECHILD && strstr(error.message, "fork()"));
		child_requires(neutron_inference_run(idle, NULL) == -ECHILD);
		child_requires(neutron_inference_wait(busy, -1, NULL) == -ECHILD);
		child_requires(neutron_inference_get_fd(busy, NULL) == -ECHILD);
		child_requires(neutron_inference_create(runner, &third, NULL) == -ECHILD);
		neutron_inference_free(idle);
		neutron_inference_free(busy);
		neutron_runner_free(runner);
		_exit(0);
	}
	assert_child_succeeds(child);

	do
		assert_int_equal(poll(&ready, 1, 300000), 1);
	while (neutron_inference_wait(busy, 0, &error) == -EINPROGRESS);
	ok(neutron_inference_run(idle, &error));
	assert_true(gave(idle, 1) && gave(busy, 2));
	neutron_inference_free(idle);
	neutron_inference_free(busy);
	neutron_runner_free(runner);
}

static void test_timings_and_profile_cover_each_step(void **state)
{
	struct neutron_inference *inference = load_relay(2, NEUTRON_RUNNER_TIMINGS);
	const struct neutron_inference_timings *timings = neutron_inference_get_timings(inference);
	const struct neutron_runner_info *info = neutron_inference_get_info(inference);
	struct neutron_profile_record record;

	ok(fill(inference, 0, &error));
	ok(neutron_inference_run(inference, &error));
	assert_true(gave(inference, 0));
	assert_true(timings->input_ns && timings->device_ns && timings->host_ns &&
		    timings->output_ns);
	/* QUANTIZE, ADD, a graph, ADD, a graph, DEQUANTIZE */
	assert_int_equal(info->step_count, 6);
	assert_int_equal(timings->step_ns[1] + timings->step_ns[3], timings->host_ns);
	assert_int_equal(timings->step_ns[2] + timings->step_ns[4],
			 timings->submit_ns + timings->wait_ns + timings->device_ns);
	assert_int_equal(neutron_inference_get_profile(inference, 4, &record, 1, &error), 1);
	refused(neutron_inference_get_profile(inference, 3, &record, 1, &error), -EINVAL,
		"step 3 is no Neutron graph");
	neutron_inference_free(inference);

	inference = load_relay(1, 0);
	ok(fill(inference, 0, &error));
	ok(neutron_inference_run(inference, &error));
	timings = neutron_inference_get_timings(inference);
	assert_int_equal(timings->input_ns + timings->wait_ns + timings->host_ns, 0);
	neutron_inference_free(inference);
}

/* Each graph's job buffer is rounded up to 1 MiB, and they would pass 2 GiB together. */
static void test_a_model_of_thousands_of_graphs_runs(void **state)
{
	struct neutron_inference *inference = load_relay(2100, 0);

	ok(fill(inference, 9, &error));
	ok(neutron_inference_run(inference, &error));
	assert_true(gave(inference, 9));
	neutron_inference_free(inference);
}

static void test_a_host_operator_that_fails_is_named(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t inputs[] = { add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4)),
			     add_tensor(&graph, NEUTRON_TYPE_INT32, LIST(1)) };
	int32_t table = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, inputs, 1);
	int32_t output = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1));
	struct neutron_inference *inference;
	int8_t result;

	add_node(&graph, IR_GATHER, LIST(table, inputs[1]), &output, 1);
	set_interface(&graph, inputs, 2, &output, 1);
	inference = load_graph(&graph, 0);
	ok(neutron_inference_set_input(inference, 0, "\5\6\7\10", 4, NULL, &error));
	ok(neutron_inference_set_input(inference, 1, &(int32_t){ 4 }, 4, NULL, &error));
	ok(neutron_inference_submit(inference, &error));
	for (int again = 0; again < 2; again++)
		refused(neutron_inference_wait(inference, -1, &error), -EDOM,
			"operator 1, GATHER: ");
	refused(neutron_inference_get_output(inference, 0, &result, 1, NULL, &error), -ENODATA,
		"its run failed");

	ok(neutron_inference_set_input(inference, 1, &(int32_t){ 2 }, 4, NULL, &error));
	ok(neutron_inference_run(inference, &error));
	ok(neutron_inference_get_output(inference, 0, &result, 1, NULL, &error));
	assert_int_equal(result, 7);
	neutron_inference_free(inference);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_calls_out_of_order_are_refused),
		cmocka_unit_test(test_a_runner_has_as_many_inferences_as_it_was_asked_for),
		cmocka_unit_test(test_descriptors_drive_several_inferences),
		cmocka_unit_test(test_threads_share_a_runner),
		cmocka_unit_test(test_a_child_can_only_free_what_it_inherits),
		cmocka_unit_test(test_timings_and_profile_cover_each_step),
		cmocka_unit_test(test_a_model_of_thousands_of_graphs_runs),
		cmocka_unit_test(test_a_host_operator_that_fails_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
