/* SPDX-License-Identifier: MIT */
#ifndef NPU_JOB_H
#define NPU_JOB_H

#include "base/clock.h"
#include "npu/session.h"

enum job_state {
	JOB_NEW,
	JOB_IN_FLIGHT,
	JOB_ENDED
};

struct neutron_job {
	struct neutron_session *session;
	uint32_t set;
	enum job_state state;
	struct submission submission;
	int event_fd; /* -1 until it is asked for */

	bool input_provided[LIMIT_GRAPH_TENSORS];
	bool bound[DIRECTION_COUNT][LIMIT_GRAPH_TENSORS];

	struct neutron_timings timings;
	uint64_t next_input_ns;
	int64_t submitted_at_ns;
};

/* The time, or always 0 if the session keeps no timings. */
static inline int64_t job_clock(const struct neutron_job *job)
{
	return job->session->options.flags & NEUTRON_SESSION_TIMINGS ? monotonic_ns() : 0;
}

static inline struct region job_region(const struct neutron_job *job,
				       enum neutron_direction direction, uint32_t index)
{
	const struct buffer_layout *layout = &job->session->layout;

	return region_in_set(layout, layout->tensors[direction][index], job->set);
}

static inline const char *direction_name(enum neutron_direction direction)
{
	return direction == NEUTRON_INPUT ? "input" : "output";
}

/* Both also refuse a job that was inherited through fork(). */
int job_check_idle(const struct neutron_job *job, struct neutron_error *error);
int job_check_has_result(const struct neutron_job *job, struct neutron_error *error);

/* A tensor's place for the CPU, which a bound one does not have. */
int job_tensor_data(const struct neutron_job *job, enum neutron_direction direction, uint32_t index,
		    void **data, struct neutron_error *error);

void job_unbind_all(struct neutron_job *job);
void job_drop_fences(struct neutron_job *job);

#endif
