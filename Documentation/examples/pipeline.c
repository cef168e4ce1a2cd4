// SPDX-License-Identifier: MIT
/* pipeline MODEL < inputs > outputs: run a model of one graph, with two jobs in flight. */
#include <poll.h>

#include "example.h"

#define JOBS 2

static bool start(struct neutron_job *job)
{
	size_t size;
	void *data;

	check(neutron_job_get_memory(job, NEUTRON_INPUT, 0, &data, &size, &error));
	if (fread(data, size, 1, stdin) != 1)
		return false;
	check(neutron_job_submit(job, &error));
	return true;
}

static void finish(struct neutron_job *job)
{
	struct pollfd ended = { .fd = check(neutron_job_get_fd(job, &error)), .events = POLLIN };

	/* An event loop would watch its other descriptors here too. */
	poll(&ended, 1, -1);
	check(neutron_job_wait(job, NEUTRON_WAIT_FOREVER, &error));
	write_output(job);
}

int main(int argc, char **argv)
{
	unsigned long started = 0, finished = 0;
	struct neutron_session *session;
	struct neutron_job *jobs[JOBS];

	if (argc != 2)
		return 2;
	session = load(argv[1], JOBS, 0);
	for (int i = 0; i < JOBS; i++)
		check(neutron_job_create(session, &jobs[i], &error));

	while (start(jobs[started % JOBS]))
		if (++started - finished == JOBS)
			finish(jobs[finished++ % JOBS]);
	while (finished < started)
		finish(jobs[finished++ % JOBS]);

	for (int i = 0; i < JOBS; i++)
		neutron_job_free(jobs[i]);
	neutron_session_free(session);
	return EXIT_SUCCESS;
}
