// SPDX-License-Identifier: MIT
/* neutron-virtd as a script uses it: options, signals and exit. */
#include <fcntl.h>
#include <limits.h>
#include <sys/prctl.h>

#include "support/guest/fixture.h"

#define PID_FILE "/tmp/neutron-virtd-selftest.pid"

static char output[8192];

/* Returns the exit status, and leaves both output streams in @output. */
static int run_daemon(const char *options)
{
	char command[256];
	FILE *stream;
	int status;

	snprintf(command, sizeof(command), "neutron-virtd %s 2>&1", options);
	stream = popen(command, "re"); /* NOLINT(cert-env33-c): the shell is part of the test */
	if (!stream)
		return -errno;
	output[fread(output, 1, sizeof(output) - 1, stream)] = '\0';
	status = pclose(stream);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -EINTR;
}

TEST(wrong_usage_is_one_line)
{
	static const char *const cases[][2] = {
		{ "--fault explode", "or no-output, not 'explode'" },
		{ "--fault", "--fault needs a value" },
		{ "--job-time -1", "from 0 to 3600000" },
		{ "--job-time 1e9", "from 0 to 3600000" },
		{ "--fault-count 4294967296", "from 0 to 4294967295" },
		{ "--idle busy", "a number or none" },
		{ "--tensor-order nonsense", "--tensor-order: " },
		{ "--loud", "unknown option --loud" },
		{ "-xy", "unknown option -x" },
		{ "stray", "unexpected argument 'stray'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(2, run_daemon(cases[i][0]));
		EXPECT_TEXT(output, cases[i][1]);
		EXPECT_EQ(output + strlen(output) - 1, strchr(output, '\n'));
	}
}

TEST(failure_to_start_reaches_the_caller)
{
	EXPECT_EQ(1, run_daemon("--background --pid-file /nonexistent/pid"));
	EXPECT_TEXT(output, "cannot write /nonexistent/pid");
	EXPECT_EQ(1, run_daemon("--background --target ''"));
	EXPECT_TEXT(output, "must have 1 to 31 bytes");
}

FIXTURE(daemon)
{
	pid_t pid;
	struct npu npu;
	struct job job;
};

FIXTURE_SETUP(daemon)
{
	/* So that the daemon becomes our child, and its exit status ours to read. */
	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	ASSERT_EQ(0, npu_create(&self->npu, NULL, NULL));
}

FIXTURE_TEARDOWN(daemon)
{
	int status;

	if (self->pid) {
		ASSERT_EQ(0, kill(self->pid, SIGTERM));
		ASSERT_EQ(self->pid, waitpid(self->pid, &status, 0));
		EXPECT_EQ(0, status);
		EXPECT_EQ(-1, access(PID_FILE, F_OK));
		EXPECT_EQ(-ENODEV, job_submit(&self->job));
	}
	unlink(PID_FILE);
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

/* The fixture's own NPU exists already, so the daemon has to tell its node from that one. */
static int start(FIXTURE_DATA(daemon) * self, const char *options)
{
	char text[192];

	snprintf(text, sizeof(text), "--background --pid-file " PID_FILE " %s", options);
	if (run_daemon(text) || read_text(PID_FILE, text, sizeof(text)) <= 0)
		return -ECHILD;
	self->pid = (pid_t)strtol(text, NULL, 10);
	output[strcspn(output, "\n")] = '\0';
	return job_create(&self->job, open(output, O_RDWR | O_CLOEXEC), 64);
}

/* A line of the debugfs file of the device whose node the daemon printed. */
static long long counter(const char *name)
{
	char link[PATH_MAX], path[PATH_MAX], text[1024];
	const char *line;

	snprintf(link, sizeof(link), "/sys/class/accel%.32s/device", strrchr(output, '/'));
	if (!realpath(link, path))
		return -errno;
	snprintf(link, sizeof(link), "/sys/kernel/debug/neutron_virt%.32s", strrchr(path, '/'));
	read_text(link, text, sizeof(text));
	snprintf(path, sizeof(path), "\n%s ", name);
	line = strstr(text, path);
	return line ? strtoll(line + strlen(path), NULL, 10) : -ENOENT;
}

TEST_F(daemon, runs_jobs_for_the_set_time)
{
	ASSERT_EQ(0, start(self, "--job-time 30.5 --idle 0xa1"));
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(1, counter("jobs"));
	EXPECT_LE(30500000, counter("busy_ns"));
	EXPECT_EQ(64, counter("bytes_from_device"));
	EXPECT_EQ(0, npu_counters(&self->npu).jobs);
}

TEST_F(daemon, faults_the_chosen_jobs)
{
	struct drm_neutron_wait result;

	ASSERT_EQ(
		0,
		start(self,
		      "--fault error --error-code 442 --fault-after 1 --fault-every 2 --fault-count 2"));
	for (int i = 0; i < 6; i++) {
		ASSERT_LE(0, job_collect(&self->job, job_queue(&self->job, 0), &result));
		EXPECT_EQ(i == 1 || i == 3 ? 442 : 0, result.firmware_code);
	}
}

TEST_F(daemon, fails_the_first_boot)
{
	ASSERT_EQ(0, start(self, "--boot-fault halt --boot-fault-count 1 --no-iommu"));
	EXPECT_EQ(-EIO, job_run(&self->job));
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(0, counter("domains"));
}

TEST_F(daemon, obeys_signals)
{
	ASSERT_EQ(0, start(self, "--hold"));
	ASSERT_EQ(0, job_start(&self->job));
	ASSERT_TRUE(eventually(counter("jobs") == 1));
	ASSERT_EQ(0, kill(self->pid, SIGUSR1));
	ASSERT_TRUE(eventually(counter("interrupts") == 1));
	EXPECT_EQ(-ETIME, syncobj_wait(self->job.bo.fd, self->job.syncobj, 20));
	ASSERT_EQ(0, kill(self->pid, SIGUSR2));
	EXPECT_EQ(0, job_finish(&self->job));
}

TEST_F(daemon, is_unplugged_when_killed)
{
	int fence;

	ASSERT_EQ(0, start(self, "--fault hang"));
	ASSERT_EQ(0, job_start(&self->job));
	fence = syncobj_export(self->job.bo.fd, self->job.syncobj);
	ASSERT_TRUE(eventually(counter("jobs") == 1));
	ASSERT_EQ(0, kill(self->pid, SIGKILL));
	ASSERT_EQ(self->pid, waitpid(self->pid, NULL, 0));
	self->pid = 0;
	EXPECT_EQ(-ENODEV, sync_file_result(fence));
}

TEST_HARNESS_MAIN
