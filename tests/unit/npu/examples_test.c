// SPDX-License-Identifier: MIT
/* The manual's examples, run as programs. */
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/sim_fixture.h"

#define FRAMES 5
#define MODEL_FD 3

static int file_with(const void *data, size_t size)
{
	int fd = memfd_create("example", MFD_CLOEXEC);

	assert_int_equal(pwrite(fd, data, size, 0), size);
	return fd;
}

/* @files become its input, output, error output and model. */
static int spawn(const char *program, const int *files)
{
	char *const arguments[] = { (char *)program, "/proc/self/fd/3", NULL };
	posix_spawn_file_actions_t actions;
	int status;
	pid_t child;

	setenv("NEUTRON_DEVICE", test_device_name(), 1);
	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i <= MODEL_FD; i++)
		posix_spawn_file_actions_adddup2(&actions, files[i], i);
	assert_int_equal(posix_spawn(&child, program, &actions, NULL, arguments, environ), 0);
	posix_spawn_file_actions_destroy(&actions);
	assert_int_equal(waitpid(child, &status, 0), child);
	return status;
}

static void check_example(const char *program, const char *says)
{
	static int8_t frames[FRAMES][ADDER_ELEMENTS];
	struct sample model = USUAL_ADDER;
	char messages[4096] = "";
	int files[MODEL_FD + 1], status;

	for (int i = 0; i < FRAMES; i++)
		adder_fill(frames[i], i);
	files[STDIN_FILENO] = file_with(frames, sizeof(frames));
	files[STDOUT_FILENO] = file_with("", 0);
	files[STDERR_FILENO] = file_with("", 0);
	files[MODEL_FD] = file_with(model.data, model.size);

	status = spawn(program, files);
	if (pread(files[STDERR_FILENO], messages, sizeof(messages) - 1, 0) < 0 || status ||
	    !strstr(messages, says))
		fail_msg("%s ended with 0x%x and said: %s", program, status, messages);
	assert_int_equal(pread(files[STDOUT_FILENO], frames, sizeof(frames), 0), sizeof(frames));
	for (int i = 0; i < FRAMES; i++)
		assert_true(adder_is_right(frames[i], i));

	for (int i = 0; i <= MODEL_FD; i++)
		close(files[i]);
	free(model.data);
}

static void run_example(void **state)
{
	check_example(EXAMPLES "run", "step 1: ");
}

static void pipeline_example(void **state)
{
	check_example(EXAMPLES "pipeline", "");
}

static void dmabuf_example(void **state)
{
	if (!strstr(test_device_name(), "/accel/")) {
		print_message("it needs an accel node; check-runtime-guest runs it\n");
		skip();
	}
	check_example(EXAMPLES "dmabuf", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(run_example),
		cmocka_unit_test(pipeline_example),
		cmocka_unit_test(dmabuf_example),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
