// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "compiler/compiler.h"
#include "executorch/delegate.h"
#include "executorch/devices.h"
#include "support/child.h"

#define DELEGATES 3

struct program {
	struct compile_result compiled;
	struct neutron_model *model;
	struct neutron_blob payload;
};

static int compile_program(void **state)
{
	static struct program program;
	struct neutron_error error;
	size_t size;
	void *source = read_file("tests/models/pte/operator.abs.pte", &size);

	assert_ok(compile_model(source, size, &(struct compile_options){ 0 }, &program.compiled,
				&error),
		  &error);
	assert_ok(neutron_model_from_memory(program.compiled.data, program.compiled.size, NULL,
					    &program.model, &error),
		  &error);
	program.payload = neutron_model_get_info(program.model)->graphs[0]->payload;
	free(source);
	*state = &program;
	return 0;
}

static int free_program(void **state)
{
	struct program *program = *state;

	neutron_model_free(program->model);
	compile_result_free(&program->compiled);
	return 0;
}

/* Ready to run, or else NULL. */
static struct delegate *load(const struct program *program, const char *device)
{
	static int8_t zeros[8 * 6 * 10];
	const struct delegate_argument input = {
		.data = zeros,
		.bytes = sizeof(zeros),
		.type = NEUTRON_TYPE_INT8,
		.rank = 4,
		.shape = (int32_t[]){ 1, 8, 6, 10 },
	};
	struct delegate *delegate = delegate_create();
	struct neutron_error error;

	if (delegate_configure(delegate, "device", device, strlen(device), &error) ||
	    delegate_load(delegate, program->payload.data, program->payload.size, 0, &error) ||
	    delegate_transfer(delegate, 0, &input, &error)) {
		delegate_free(delegate);
		return NULL;
	}
	return delegate;
}

static unsigned int users_of_sim(void)
{
	struct shared_device *shared;
	struct neutron_error error;
	unsigned int users;

	if (shared_device_get("sim", &shared, &error))
		return UINT32_MAX;
	users = shared->users - 1;
	shared_device_put(shared);
	return users;
}

static void test_delegates_share_a_device(void **state)
{
	struct delegate *delegates[DELEGATES];
	struct neutron_error error;

	setenv("NEUTRON_DEVICE", "sim", 1);
	for (int i = 0; i < DELEGATES; i++) {
		delegates[i] = load(*state, i ? "sim" : "");
		assert_non_null(delegates[i]);
	}
	assert_null(load(*state, "/nonexistent/accel0"));
	for (int i = 0; i < DELEGATES; i++) {
		assert_int_equal(users_of_sim(), DELEGATES - i);
		assert_ok(delegate_run(delegates[i], &error), &error);
		delegate_free(delegates[i]);
	}
	assert_int_equal(users_of_sim(), 0);
}

static void test_a_child_opens_the_device_again(void **state)
{
	struct delegate *inherited = load(*state, "sim"), *own;
	struct neutron_error error;
	pid_t child = child_start();

	if (!child) {
		own = load(*state, "sim");
		child_requires(own && !delegate_run(own, &error));
		child_requires(delegate_run(inherited, &error) == -ECHILD);
		delegate_free(inherited);
		child_requires(users_of_sim() == 1);
		_exit(0);
	}
	assert_child_succeeds(child);
	assert_ok(delegate_run(inherited, &error), &error);
	delegate_free(inherited);
}

static void test_step_names_end_with_their_text(void **state)
{
	struct delegate *delegate = delegate_create();
	struct neutron_error error;
	const char *name;

	assert_null(delegate_next_step_name(delegate, NULL));
	assert_ok(delegate_configure(delegate, "step_names", "one,twofold", 7, &error), &error);
	name = delegate_next_step_name(delegate, NULL);
	assert_string_equal(name, "one");
	name = delegate_next_step_name(delegate, name);
	assert_string_equal(name, "two");
	assert_null(delegate_next_step_name(delegate, name));
	delegate_free(delegate);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_delegates_share_a_device),
		cmocka_unit_test(test_a_child_opens_the_device_again),
		cmocka_unit_test(test_step_names_end_with_their_text),
	};

	return cmocka_run_group_tests(tests, compile_program, free_program);
}
