// SPDX-License-Identifier: MIT
/* neutron-virtd: the firmware of one virtual NPU, which exists for as long as this process does. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "options.h"

static int complain(const struct neutron_error *error)
{
	fprintf(stderr, "neutron-virtd: %s\n", error->message);
	return EXIT_FAILURE;
}

static int system_failure(const char *action, const char *object, struct neutron_error *error)
{
	const int code = errno ?: EIO;

	return failure(error, -code, "cannot %s %s: %s", action, object, strerror(code));
}

/* Returns in the child alone. The parent exits once the child writes to *@ready, or ends. */
static int fork_to_background(int *ready, struct neutron_error *error)
{
	int ends[2], status = 0;
	pid_t child;
	char byte;

	/* An inherited descriptor, such as a test runner's pipe, would be held for good. */
	closefrom(STDERR_FILENO + 1);
	if (pipe2(ends, O_CLOEXEC))
		return system_failure("make", "a pipe", error);
	child = fork();
	if (child < 0)
		return system_failure("fork", "the daemon", error);
	if (!child) {
		close(ends[0]);
		*ready = ends[1];
		setsid();
		return 0;
	}
	close(ends[1]);
	if (read(ends[0], &byte, 1) == 1)
		exit(EXIT_SUCCESS);
	waitpid(child, &status, 0);
	exit(EXIT_FAILURE);
}

/* Whoever reads our output, as a shell's $(...) does, must see its end. */
static int release_parent(int ready, struct neutron_error *error)
{
	const int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null < 0)
		return system_failure("open", "/dev/null", error);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (write(ready, "", 1) != 1)
		return system_failure("signal", "the parent", error);
	close(null);
	close(ready);
	return 0;
}

static int write_pid_file(const char *path, struct neutron_error *error)
{
	FILE *file = fopen(path, "we");

	if (!file)
		return system_failure("write", path, error);
	fprintf(file, "%d\n", getpid());
	return fclose(file) ? system_failure("write", path, error) : 0;
}

static int bring_up(struct firmware *firmware, const struct options *options,
		    struct neutron_error *error)
{
	struct firmware_paths paths;
	const int ret = firmware_plug(firmware, &options->board, &paths, error);

	if (ret)
		return ret;
	if (!paths.node[0])
		return failure(
			error, -ENODEV,
			"no driver took the device; run 'modprobe neutron', or see the kernel's log");
	if (options->pid_file && write_pid_file(options->pid_file, error))
		return -EIO;
	puts(paths.node);
	fflush(stdout);
	return 0;
}

static void serve(struct firmware *firmware, bool hold, const sigset_t *signals)
{
	int signal;

	while (!sigwait(signals, &signal) && (signal == SIGUSR1 || signal == SIGUSR2)) {
		if (signal == SIGUSR1) {
			firmware_raise_interrupt(firmware);
		} else {
			hold = !hold;
			firmware_hold(firmware, hold);
		}
	}
}

static int check_conduct(struct firmware *firmware, struct neutron_error *error)
{
	const struct neutron_virt_counters counters = firmware_counters(firmware);

	if (!counters.violations)
		return 0;
	return failure(error, -EPROTO, "%llu protocol violations, of which the first was: %s",
		       (unsigned long long)counters.violations, counters.violation);
}

static int run(const struct options *options, int ready, struct neutron_error *error)
{
	static const int handled[] = { SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2 };
	struct firmware *firmware;
	sigset_t signals;
	int ret;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&signals, handled[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	ret = firmware_create(&options->behaviour, &firmware, error);
	if (ret)
		return ret;
	ret = bring_up(firmware, options, error);
	if (!ret && ready >= 0)
		ret = release_parent(ready, error);
	if (!ret) {
		serve(firmware, options->behaviour.hold, &signals);
		firmware_unplug(firmware);
		ret = check_conduct(firmware, error);
		if (options->pid_file)
			unlink(options->pid_file);
	}
	firmware_destroy(firmware);
	return ret;
}

int main(int argc, char **argv)
{
	struct neutron_error error;
	struct options options;
	int ready = -1;

	options_parse(argc, argv, &options);
	if (options.background && fork_to_background(&ready, &error))
		return complain(&error);
	return run(&options, ready, &error) ? complain(&error) : EXIT_SUCCESS;
}
