// SPDX-License-Identifier: MIT
/* Each allocation fails in turn: the call must say so, and give back all that it had taken. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "support/model_runner.h"
#include "format/pte.h"
#include "support/sim_fixture.h"

static struct neutron_error error;

/* Allocations until the one that fails, and how many blocks and mappings are held. */
static atomic_int countdown, held;

static bool fails_now(void)
{
	if (!countdown || --countdown)
		return false;
	errno = ENOMEM;
	return true;
}

static void *counted(void *block)
{
	held += block != NULL;
	return block;
}

/* The linker's --wrap sends the library's calls to failing_NAME(). */
#define WRAP(type, name, symbol, ...)                               \
	type real_##name(__VA_ARGS__) __asm__("__real_" symbol);    \
	type failing_##name(__VA_ARGS__) __asm__("__wrap_" symbol); \
	type failing_##name(__VA_ARGS__)

WRAP(void *, malloc, "malloc", size_t size)
{
	return fails_now() ? NULL : counted(real_malloc(size));
}

WRAP(void *, calloc, "calloc", size_t count, size_t size)
{
	return fails_now() ? NULL : counted(real_calloc(count, size));
}

WRAP(void *, aligned_alloc, "aligned_alloc", size_t alignment, size_t size)
{
	return fails_now() ? NULL : counted(real_aligned_alloc(alignment, size));
}

WRAP(void *, realloc, "realloc", void *block, size_t size)
{
	void *moved = fails_now() ? NULL : real_realloc(block, size);

	return block ? moved : counted(moved);
}

WRAP(void *, reallocarray, "reallocarray", void *block, size_t count, size_t size)
{
	return failing_realloc(block, count * size);
}

WRAP(char *, strdup, "strdup", const char *text)
{
	return fails_now() ? NULL : counted(real_strdup(text));
}

WRAP(char *, strndup, "strndup", const char *text, size_t size)
{
	return fails_now() ? NULL : counted(real_strndup(text, size));
}

WRAP(int, vasprintf, "vasprintf", char **text, const char *format, va_list arguments)
{
	int length = fails_now() ? -1 : real_vasprintf(text, format, arguments);

	held += length >= 0;
	return length;
}

WRAP(int, asprintf, "asprintf", char **text, const char *format, ...)
{
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = failing_vasprintf(text, format, arguments);
	va_end(arguments);
	return length;
}

WRAP(void, free, "free", void *block)
{
	held -= block != NULL;
	real_free(block);
}

WRAP(void *, mmap, "mmap64", void *hint, size_t size, int access, int flags, int fd, off_t offset)
{
	return fails_now() ? MAP_FAILED : counted(real_mmap(hint, size, access, flags, fd, offset));
}

WRAP(int, munmap, "munmap", void *mapping, size_t size)
{
	held--;
	return real_munmap(mapping, size);
}

WRAP(int, pthread_create, "pthread_create", pthread_t *thread, const pthread_attr_t *attributes,
     void *(*function)(void *), void *argument)
{
	return fails_now() ? ENOMEM : real_pthread_create(thread, attributes, function, argument);
}

/* @attempt creates something and frees it again. */
static void fail_each_allocation(int (*attempt)(const void *), const void *argument)
{
	for (int failing = 1;; failing++) {
		int before = held, ret, left;

		error = (struct neutron_error){ 0 };
		countdown = failing;
		ret = attempt(argument);
		left = atomic_exchange(&countdown, 0);
		assert_int_equal(held, before);
		if (left) {
			assert_ok(ret, &error);
			assert_true(failing > 2);
			return;
		}
		if (ret != -ENOMEM || !strstr(error.message, "memory"))
			fail_msg("allocation %d gave %d: %s", failing, ret, error.message);
	}
}

static int open_model(const void *path)
{
	struct neutron_model *model = NULL;
	int ret = neutron_model_open(path, NULL, &model, &error);

	neutron_model_free(model);
	return ret;
}

static int parse_blobs(const void *argument)
{
	const struct neutron_graph *graph = argument;
	struct neutron_model *model = NULL;
	int ret = neutron_model_from_blobs(graph->microcode, graph->weights, graph->kernels, NULL,
					   &model, &error);

	neutron_model_free(model);
	return ret;
}

static int open_device(const void *name)
{
	struct neutron_device *device = NULL;
	int ret = neutron_device_open(name, NULL, &device, &error);

	neutron_device_close(device);
	return ret;
}

static int create_session(const void *argument)
{
	const struct sim_fixture *rig = argument;
	struct neutron_session *session = NULL;
	int ret = neutron_session_create(rig->device, rig->graph, NULL, &session, &error);

	neutron_session_free(session);
	return ret;
}

static int create_job(const void *argument)
{
	const struct sim_fixture *rig = argument;
	struct neutron_job *job = NULL;
	int ret = neutron_job_create(rig->session, &job, &error);

	neutron_job_free(job);
	return ret;
}

/* With every optional step that allocates. */
static int compile(const void *argument)
{
	const struct neutron_blob *file = argument;
	const struct pte_compile_options pte = { .fuse_quantization = true };
	const struct compile_options options = {
		.pte = fb_has_identifier(*file, PTE_IDENTIFIER) ? &pte : NULL,
	};
	struct compile_result result = { 0 };
	int ret = compile_model(file->data, file->size, &options, &result, &error);

	compile_result_free(&result);
	return ret;
}

static int load_plan(const void *argument)
{
	const struct neutron_blob *file = argument;
	struct model_runner runner;
	int ret = model_runner_open_host(&runner, file->data, file->size, &error);

	model_runner_close(&runner);
	return ret;
}

static void compile_and_plan(const char *path, bool host_can_run_it)
{
	const struct compile_options options = { 0 };
	struct compile_result result;
	size_t size;
	uint8_t *data = read_file(path, &size);

	fail_each_allocation(compile, &(struct neutron_blob){ data, size });
	assert_ok(compile_model(data, size, &options, &result, &error), &error);
	if (host_can_run_it)
		fail_each_allocation(load_plan, &(struct neutron_blob){ result.data, result.size });
	compile_result_free(&result);
	free(data);
}

static void compiling_a_tflite(void **state)
{
	compile_and_plan("tests/models/format-1/every_operator.tflite", true);
	compile_and_plan("tests/models/passengers.tflite", false);
}

static void compiling_a_pte(void **state)
{
	compile_and_plan("tests/models/pte/network.branches-split.pte", false);
	compile_and_plan("tests/models/pte/network.host_kernels.pte", true);
	compile_and_plan("tests/models/pte/operator.prelu.pte", true);
	compile_and_plan("tests/models/pte/program.methods.pte", true);
}

static void opening_a_model(void **state)
{
	fail_each_allocation(open_model, "tests/models/format-1/every_operator.virt.tflite");
	fail_each_allocation(open_model, "tests/models/pte/program.methods.pte");
}

static void opening_a_device(void **state)
{
	fail_each_allocation(open_device, "sim");
}

/* The session has one tensor set to spare, so a failure that kept it would show as -EBUSY. */
static void loading_a_graph(void **state)
{
	struct sim_fixture rig = sim_fixture_create("sim", USUAL_ADDER, SESSION(.job_count = 2));

	fail_each_allocation(parse_blobs, rig.graph);
	fail_each_allocation(create_session, &rig);
	fail_each_allocation(create_job, &rig);
	assert_ok(adder_run(rig.job, 1, &error), &error);
	sim_fixture_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(opening_a_model), cmocka_unit_test(opening_a_device),
		cmocka_unit_test(loading_a_graph), cmocka_unit_test(compiling_a_tflite),
		cmocka_unit_test(compiling_a_pte),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
