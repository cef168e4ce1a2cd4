// SPDX-License-Identifier: MIT
#include "compiler/pte/external.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"

#define MAX_WORDS 256
#define POLL_MS 20
#define KERNEL_SELECTION_SUFFIX "_kernel_selection.c"

struct conversion {
	const struct pte_compile_options *options;
	char directory[PATH_MAX - NAME_MAX - 2], input[PATH_MAX], output[PATH_MAX];
	char *command, *flags;
	char *argv[MAX_WORDS + 1];
	size_t argc;

	/* The last line that it printed, which usually says what went wrong. */
	char line[256];
	size_t line_length;
	bool line_ended;
};

static int system_failure(struct neutron_error *error, const char *action, const char *path)
{
	int code = errno ? errno : EIO;

	return failure(error, -code, "cannot %s %s: %s", action, path, strerror(code));
}

static void add_word(struct conversion *c, const char *word)
{
	if (c->argc < MAX_WORDS)
		c->argv[c->argc] = (char *)word;
	c->argc++;
}

static void add_words(struct conversion *c, char *text)
{
	char *rest;

	for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		add_word(c, word);
}

static int build_command(struct conversion *c, const char *target, struct neutron_error *error)
{
	const char *const fixed[] = {
		"--input",
		c->input,
		"--output",
		c->output,
		"--target",
		target,
		"--min-num-ops-per-graph",
		"1",
	};

	c->command = strdup(c->options->converter);
	c->flags = strdup(c->options->compile_flags ? c->options->compile_flags : "");
	if (!c->command || !c->flags)
		return out_of_memory(error);
	/* A path that exists is one word, spaces and all. */
	if (access(c->command, F_OK))
		add_words(c, c->command);
	else
		add_word(c, c->command);
	if (!c->argc)
		return failure(error, -EINVAL, "the converter's command is empty");

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		add_word(c, fixed[i]);
	if (c->options->fetch_constants_to_sram)
		add_word(c, "--fetch-constants-to-sram");
	if (c->options->dump_kernel_selection_code)
		add_word(c, "--dump-kernel-selection-code");
	add_words(c, c->flags);
	if (c->argc > MAX_WORDS)
		return failure(error, -E2BIG, "the converter's command has more than %d words",
			       MAX_WORDS);
	return 0;
}

static int write_input(const char *path, struct neutron_blob model, struct neutron_error *error)
{
	FILE *file = fopen(path, "wxe");
	bool written;

	if (!file)
		return system_failure(error, "create", path);
	written = fwrite(model.data, 1, model.size, file) == model.size;
	return fclose(file) || !written ? system_failure(error, "write", path) : 0;
}

static int read_all(int fd, const char *path, void **data, size_t *size,
		    struct neutron_error *error)
{
	struct stat status;

	if (fstat(fd, &status))
		return system_failure(error, "read", path);
	if (!S_ISREG(status.st_mode) || status.st_size > INT32_MAX)
		return failure(error, -EINVAL, "the converter's output is not a file below 2 GiB");
	*data = malloc(status.st_size + 1);
	if (!*data)
		return out_of_memory(error);
	for (*size = 0; *size < (size_t)status.st_size;) {
		ssize_t count = read(fd, (char *)*data + *size, status.st_size - *size);

		if (count <= 0)
			return system_failure(error, "read", path);
		*size += count;
	}
	return 0;
}

static int read_output(const char *path, void **data, size_t *size, struct neutron_error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), ret;

	if (fd < 0 && errno == ENOENT)
		return failure(error, -ENOENT, "the converter succeeded, but wrote no output file");
	if (fd < 0)
		return system_failure(error, "open", path);
	ret = read_all(fd, path, data, size, error);
	close(fd);
	return ret;
}

/* Converters differ in what they put before the suffix. */
static int read_kernel_selection(const struct conversion *c, struct converter_output *output,
				 struct neutron_error *error)
{
	DIR *directory = opendir(c->directory);
	char path[PATH_MAX] = "";

	if (!directory)
		return system_failure(error, "open", c->directory);
	for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory))
		if (strstr(entry->d_name, KERNEL_SELECTION_SUFFIX))
			snprintf(path, sizeof(path), "%s/%s", c->directory, entry->d_name);
	closedir(directory);
	if (!*path)
		return failure(error, -ENOENT,
			       "the converter wrote no *" KERNEL_SELECTION_SUFFIX
			       " beside its output");
	return read_output(path, &output->kernel_selection, &output->kernel_selection_size, error);
}

/* It gets a process group of its own, so that a wrapper script's children end with it. */
static int spawn(const struct conversion *c, int log, pid_t *pid, struct neutron_error *error)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int code;

	if (posix_spawn_file_actions_init(&actions))
		return out_of_memory(error);
	posix_spawnattr_init(&attributes);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
	code = posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
	code = code ?: posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
	if (!code)
		code = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
							O_RDONLY, 0);
	code = code ?: posix_spawnp(pid, c->argv[0], &actions, &attributes, c->argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (code)
		return failure(error, -code, "cannot run the converter %s: %s", c->argv[0],
			       strerror(code));
	return 0;
}

/* False if there was nothing to read. */
static bool read_log(struct conversion *c, struct pollfd *log, int timeout_ms)
{
	char text[1 << 16];
	ssize_t count;

	if (poll(log, 1, timeout_ms) <= 0)
		return false;
	count = read(log->fd, text, sizeof(text));
	if (!count)
		log->fd = -1;
	for (ssize_t i = 0; i < count; i++) {
		bool ends_line = text[i] == '\n' || text[i] == '\r';

		if (c->line_ended && !ends_line)
			c->line_length = 0;
		c->line_ended = ends_line;
		if (!ends_line && c->line_length < sizeof(c->line) - 1)
			c->line[c->line_length++] = text[i];
	}
	c->line[c->line_length] = '\0';
	return count > 0;
}

/* The process stays a zombie, so that its group's number cannot be reused yet. */
static int await_exit(struct conversion *c, pid_t pid, struct pollfd *log,
		      struct neutron_error *error)
{
	unsigned int seconds = c->options->converter_timeout ?: PTE_CONVERTER_TIMEOUT_SECONDS;
	int64_t deadline = monotonic_ns() + seconds * INT64_C(1000000000);

	for (;;) {
		siginfo_t info = { 0 };

		if (c->options->cancel && *c->options->cancel)
			return failure(error, -EINTR, "interrupted");
		if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT))
			return system_failure(error, "wait for", c->argv[0]);
		if (info.si_pid)
			return 0;
		if (monotonic_ns() >= deadline)
			return failure(
				error, -ETIMEDOUT,
				"the converter %s did not finish in %u s and was stopped; give it a longer timeout",
				c->argv[0], seconds);
		read_log(c, log, log->fd < 0 ? 1 : POLL_MS);
	}
}

static int supervise(struct conversion *c, pid_t pid, int fd, struct neutron_error *error)
{
	struct pollfd log = { .fd = fd, .events = POLLIN };
	int ret = await_exit(c, pid, &log, error), status = 0;
	const char *separator;

	kill(-pid, SIGKILL);
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	if (ret || !status)
		return ret;

	read_log(c, &log, 0);
	separator = c->line_length ? ": " : "";
	if (WIFSIGNALED(status))
		return failure(error, -ECHILD, "the converter %s was ended by signal %d%s%s",
			       c->argv[0], WTERMSIG(status), separator, c->line);
	return failure(error, -ECHILD, "the converter %s failed with status %d%s%s", c->argv[0],
		       WEXITSTATUS(status), separator, c->line);
}

static int run(struct conversion *c, struct neutron_error *error)
{
	int log[2], ret;
	pid_t pid = 0;

	if (pipe2(log, O_CLOEXEC))
		return system_failure(error, "make a pipe for", c->argv[0]);
	ret = spawn(c, log[1], &pid, error);
	close(log[1]);
	if (!ret)
		ret = supervise(c, pid, log[0], error);
	close(log[0]);
	return ret;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

int external_convert(const struct pte_compile_options *options, const char *target,
		     struct neutron_blob model, struct converter_output *output,
		     struct neutron_error *error)
{
	const char *temporary = secure_getenv("TMPDIR");
	struct conversion c = { .options = options };
	int ret;

	if (!temporary || !*temporary)
		temporary = P_tmpdir;
	snprintf(c.directory, sizeof(c.directory), "%s/neutron-XXXXXX", temporary);
	if (!mkdtemp(c.directory))
		return system_failure(error, "make a directory in", temporary);
	snprintf(c.input, sizeof(c.input), "%s/partition.tflite", c.directory);
	snprintf(c.output, sizeof(c.output), "%s/converted.tflite", c.directory);

	ret = build_command(&c, target, error);
	ret = ret ?: write_input(c.input, model, error);
	ret = ret ?: run(&c, error);
	ret = ret ?: read_output(c.output, &output->model, &output->model_size, error);
	if (!ret && options->dump_kernel_selection_code)
		ret = read_kernel_selection(&c, output, error);

	nftw(c.directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	free(c.command);
	free(c.flags);
	return ret;
}
