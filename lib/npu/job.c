// SPDX-License-Identifier: MIT
/* A job's life: creation, submission and completion. */
#include "npu/job.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/util.h"

#define LATE_EVENT_MS 1000
/* A full queue takes far longer than this to drain, so the device never idles. */
#define ROOM_RETRY_NS (500 * NS_PER_US)

static int take_set(struct neutron_session *session, struct neutron_error *error)
{
	for (uint32_t set = 0; set < session->options.job_count; set++)
		if (!atomic_exchange(&session->set_taken[set], true))
			return (int)set;
	return failure(error, -EBUSY,
		       "all %u jobs of the session exist already; free one, or raise its job_count",
		       session->options.job_count);
}

static int job_init(struct neutron_job *job, struct neutron_error *error)
{
	struct neutron_session *session = job->session;
	const struct buffer_layout *layout = &session->layout;
	int ret = device_check_owner(session->device, error) ?: take_set(session, error);

	if (ret < 0)
		return ret;
	job->set = ret;
	job->event_fd = -1;
	job->submission = (struct submission){
		.buffer = &session->buffer,
		.tensor_array_offset = tensor_array_of_set(layout, job->set),
		.microcode_offset = layout->microcode.offset,
		.tensor_count = session->array.tensor_count,
		.timeout_ms = session->options.timeout_ms,
		.inputs = region_in_set(layout, layout->sides[NEUTRON_INPUT], job->set),
		.outputs = region_in_set(layout, layout->sides[NEUTRON_OUTPUT], job->set),
		.results = layout->tensors[NEUTRON_OUTPUT],
		.result_count = session->dry_run ? 0 : session->tensor_count[NEUTRON_OUTPUT],
		.set_offset = job->set * layout->set_stride,
	};
	ret = session->device->backend->submission_init(session->device, &job->submission, error);
	if (ret)
		atomic_store(&session->set_taken[job->set], false);
	return ret;
}

int neutron_job_create(struct neutron_session *session, struct neutron_job **job,
		       struct neutron_error *error)
{
	struct neutron_job *created = calloc(1, sizeof(*created));
	int ret;

	if (!created)
		return out_of_memory(error);
	created->session = session;
	ret = job_init(created, error);
	if (ret) {
		free(created);
		return ret;
	}
	atomic_fetch_add(&session->references, 1);
	*job = created;
	return 0;
}

void neutron_job_free(struct neutron_job *job)
{
	struct neutron_device *device;

	if (!job)
		return;
	device = job->session->device;
	if (!device->inherited) {
		if (job->state == JOB_IN_FLIGHT)
			neutron_job_wait(job, NEUTRON_WAIT_FOREVER, NULL);
		job_unbind_all(job);
	}
	job_drop_fences(job);
	device->backend->submission_fini(device, &job->submission);
	if (job->event_fd >= 0)
		close(job->event_fd);
	atomic_store(&job->session->set_taken[job->set], false);
	neutron_session_free(job->session);
	free(job);
}

int neutron_job_check(const struct neutron_job *job, struct neutron_error *error)
{
	return device_check_owner(job->session->device, error);
}

int job_check_idle(const struct neutron_job *job, struct neutron_error *error)
{
	int ret = neutron_job_check(job, error);

	if (!ret && job->state == JOB_IN_FLIGHT)
		return failure(error, -EBUSY, "the job is in flight; wait for it first");
	return ret;
}

int job_check_has_result(const struct neutron_job *job, struct neutron_error *error)
{
	int ret = job_check_idle(job, error);

	if (ret)
		return ret;
	if (job->session->dry_run)
		return failure(error, -ENODATA, "a dry run computes nothing, so it has no outputs");
	if (job->state == JOB_NEW)
		return failure(error, -ENODATA, "the job has no outputs yet; run it first");
	if (job->submission.result)
		return failure(error, -ENODATA, "the job has no outputs, because its run failed");
	return 0;
}

static int check_inputs(const struct neutron_job *job, struct neutron_error *error)
{
	const struct neutron_session *session = job->session;

	for (uint32_t i = 0; i < session->tensor_count[NEUTRON_INPUT]; i++)
		if (!job->input_provided[i] && !job->bound[NEUTRON_INPUT][i])
			return failure(error, -ENODATA, "input %u was never set",
				       session->tensors[NEUTRON_INPUT][i].argument);
	return 0;
}

/* Time does not make room for a result; only a call of neutron_job_wait() does. */
static int check_results(const struct neutron_device *device, struct neutron_error *error)
{
	if (atomic_load(&device->uncollected) < DEVICE_MAX_RESULTS)
		return 0;
	return failure(
		error, -EAGAIN,
		"the queue of %s is full: nobody has waited for %d of its jobs; wait for one first",
		device->name, DEVICE_MAX_RESULTS);
}

static int enqueue(struct neutron_device *device, struct submission *submission,
		   struct neutron_error *error)
{
	int ret =
		check_results(device, error) ?: device->backend->submit(device, submission, error);

	if (!ret)
		atomic_fetch_add(&device->uncollected, 1);
	return ret;
}

/* One caller at a time tries for the next free place, so that none is overtaken for ever. */
static int enqueue_when_there_is_room(struct neutron_device *device, struct submission *submission,
				      struct neutron_error *error)
{
	struct neutron_error refusal;
	int ret;

	pthread_mutex_lock(&device->admission);
	while (!(ret = check_results(device, &refusal)) &&
	       (ret = device->backend->submit(device, submission, &refusal)) == -EAGAIN)
		thread_sleep(ROOM_RETRY_NS);
	pthread_mutex_unlock(&device->admission);
	if (ret && error)
		*error = refusal;
	return ret;
}

static int submit(struct neutron_job *job, bool caller_blocks, struct neutron_error *error)
{
	struct neutron_device *device = job->session->device;
	struct submission *submission = &job->submission;
	int64_t start_ns = job_clock(job);
	int ret = job_check_idle(job, error) ?: check_inputs(job, error);

	if (ret)
		return ret;
	/* Even if the device refuses, the previous run's outputs must not pass for this one's. */
	job->state = JOB_NEW;
	submission->firmware_code = 0;
	submission->queue_ns = 0;
	submission->device_ns = 0;
	submission->caller_blocks = caller_blocks;
	ret = caller_blocks ? enqueue_when_there_is_room(device, submission, error) :
			      enqueue(device, submission, error);
	if (ret)
		return ret;
	job->state = JOB_IN_FLIGHT;
	if (job->event_fd >= 0)
		device->backend->notify(device, submission, job->event_fd);

	job->submitted_at_ns = job_clock(job);
	job->timings = (struct neutron_timings){
		.input_ns = job->next_input_ns,
		.submit_ns = job->submitted_at_ns - start_ns,
	};
	job->next_input_ns = 0;
	return 0;
}

int neutron_job_submit(struct neutron_job *job, struct neutron_error *error)
{
	return submit(job, false, error);
}

/* A wait can see a fence signalled just before the fence's callback writes the event. */
static void consume_event(int event_fd)
{
	struct pollfd request = { .fd = event_fd, .events = POLLIN };
	eventfd_t count;

	while (eventfd_read(event_fd, &count) && errno == EAGAIN)
		if (!poll(&request, 1, LATE_EVENT_MS))
			break;
}

static void finish(struct neutron_job *job)
{
	job->state = JOB_ENDED;
	job_drop_fences(job);
	if (!job->submission.caller_blocks)
		atomic_fetch_sub(&job->session->device->uncollected, 1);
	if (job->event_fd >= 0)
		consume_event(job->event_fd);
	if (job->session->options.flags & NEUTRON_SESSION_TIMINGS) {
		job->timings.wait_ns = job_clock(job) - job->submitted_at_ns;
		job->timings.queue_ns = job->submission.queue_ns;
		job->timings.device_ns = job->submission.device_ns;
	}
}

static int64_t deadline_after(int timeout_ms)
{
	if (timeout_ms < 0)
		return DEADLINE_NEVER;
	return timeout_ms ? monotonic_ns() + timeout_ms * NS_PER_MS : DEADLINE_NOW;
}

int neutron_job_wait(struct neutron_job *job, int timeout_ms, struct neutron_error *error)
{
	struct neutron_device *device = job->session->device;
	int ret = neutron_job_check(job, error);

	if (ret)
		return ret;
	if (job->state == JOB_NEW)
		return failure(error, -EINVAL, "the job was not submitted");
	if (job->state == JOB_IN_FLIGHT) {
		if (!device->backend->wait(device, &job->submission, deadline_after(timeout_ms)))
			return failure(error, -EINPROGRESS, "the job is still in flight");
		finish(job);
	}
	if (job->submission.result && error)
		*error = job->submission.failure;
	return job->submission.result;
}

int neutron_job_run(struct neutron_job *job, struct neutron_error *error)
{
	return submit(job, true, error) ?: neutron_job_wait(job, NEUTRON_WAIT_FOREVER, error);
}

int neutron_job_get_fd(struct neutron_job *job, struct neutron_error *error)
{
	struct neutron_device *device = job->session->device;
	int ret = neutron_job_check(job, error);

	if (ret)
		return ret;
	if (job->event_fd >= 0)
		return job->event_fd;
	job->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (job->event_fd < 0)
		return failure(error, -errno, "cannot create the job's descriptor: %m");
	if (job->state == JOB_IN_FLIGHT)
		device->backend->notify(device, &job->submission, job->event_fd);
	return job->event_fd;
}

uint32_t neutron_job_get_firmware_error(const struct neutron_job *job)
{
	return job->state == JOB_ENDED ? job->submission.firmware_code : 0;
}

const struct neutron_timings *neutron_job_get_timings(const struct neutron_job *job)
{
	return &job->timings;
}

int neutron_job_get_profile(struct neutron_job *job, struct neutron_profile_record *records,
			    size_t capacity, struct neutron_error *error)
{
	static const struct neutron_profile_record unused;
	const struct buffer_layout *layout = &job->session->layout;
	struct region profile = region_in_set(layout, layout->profile, job->set);
	const uint8_t *bytes = job->session->buffer.data + profile.offset;
	int ret = job_check_has_result(job, error);
	size_t count = 0;

	_Static_assert(sizeof(unused) == 16, "a record has the firmware's layout");
	if (ret)
		return ret;
	while (count < profile.size / sizeof(unused) &&
	       memcmp(bytes + count * sizeof(unused), &unused, sizeof(unused)) != 0)
		count++;
	if (capacity)
		memcpy(records, bytes, MIN(count, capacity) * sizeof(unused));
	return (int)count;
}
