// SPDX-License-Identifier: MIT
/* The share of time for which the virtual hardware has a job, with one and with two in flight. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/util.h"
#include "support/guest/npu.h"
#include "support/sim_fixture.h"

#define MEASURED_MS 3000

static struct neutron_error error;

static void check(int result)
{
	if (result < 0) {
		fprintf(stderr, "busy: %s\n", error.message);
		exit(EXIT_FAILURE);
	}
}

/* The host's share of a frame is half a job's time. */
static void prepare_frame(struct neutron_job *job, uint32_t frame, uint32_t job_ms)
{
	int64_t end_ns = monotonic_ns() + job_ms * NS_PER_MS / 2;

	while (monotonic_ns() < end_ns)
		continue;
	check(adder_start(job, frame, &error));
}

static double busy_percent(struct npu *npu, uint32_t job_ms, uint32_t in_flight)
{
	struct sim_fixture rig =
		sim_fixture_create(npu->paths.node, USUAL_ADDER, SESSION(.job_count = 2));
	struct neutron_job *jobs[2] = { rig.job };
	uint32_t frames = MEASURED_MS / job_ms;
	int64_t start_ns = 0, elapsed_ns;
	uint64_t busy_ns;

	check(neutron_job_create(rig.session, &jobs[1], &error));
	npu_behave(npu, .job_us = job_ms * 1000);
	check(adder_run(rig.job, 0, &error));

	busy_ns = npu_counters(npu).busy_ns;
	for (uint32_t frame = 0; frame < frames + in_flight; frame++) {
		struct neutron_job *job = jobs[frame % in_flight];

		if (frame >= in_flight)
			check(adder_finish(job, frame - in_flight, &error));
		if (frame < frames)
			prepare_frame(job, frame, job_ms);
		if (!frame)
			start_ns = monotonic_ns();
	}
	elapsed_ns = monotonic_ns() - start_ns;
	busy_ns = npu_counters(npu).busy_ns - busy_ns;

	neutron_job_free(jobs[1]);
	sim_fixture_destroy(&rig);
	return 100.0 * (double)busy_ns / (double)elapsed_ns;
}

int main(void)
{
	static const uint32_t job_ms[] = { 4, 15, 50 };
	struct npu npu;

	if (npu_create(&npu, NULL, NULL))
		return EXIT_FAILURE;
	printf("Device busy, with host work of half a job for each frame.\n");
	printf("job ms  1 in flight  2 in flight\n");
	for (size_t i = 0; i < ARRAY_SIZE(job_ms); i++) {
		double alone = busy_percent(&npu, job_ms[i], 1);

		printf("%6u %11.1f%% %11.1f%%\n", job_ms[i], alone,
		       busy_percent(&npu, job_ms[i], 2));
	}
	return npu_destroy(&npu) ? EXIT_FAILURE : EXIT_SUCCESS;
}
