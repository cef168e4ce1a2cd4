// SPDX-License-Identifier: MIT
/* One job on NXP's driver. */
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "npu/backend/vendor.h"

/* The driver cannot stop a job, and corrupts memory if one ends after it was given up. */
#define HUNG_AFTER_MS 5000
#define FIRST_MARKER UINT64_C(0x9e3779b97f4a7c15)

/*
 * The driver can lose the firmware's error code, and then reports a failed job as done. So both
 * ends of each output get a marker before the job, and a job must overwrite them all.
 */
static uint8_t *marker_place(const struct submission *submission, uint32_t output, bool at_end,
			     size_t *size)
{
	struct region region = submission->results[output];
	/* The two never overlap, so a short output has only the first. */
	size_t first_size = MIN(region.size, sizeof(uint64_t));

	*size = at_end ? MIN(region.size - first_size, sizeof(uint64_t)) : first_size;
	return submission->buffer->data + submission->set_offset + region.offset +
	       (at_end ? region.size - *size : 0);
}

/* With @inverse, each marker is the opposite of what the previous run left in its place. */
static void place_markers(struct vendor_device *vendor, const struct submission *submission,
			  bool inverse)
{
	for (uint32_t i = 0; i < 2 * submission->result_count; i++) {
		uint64_t *marker = &vendor->markers[i / 2][i % 2];
		size_t size;
		uint8_t *place = marker_place(submission, i / 2, i % 2, &size);

		*marker = FIRST_MARKER;
		if (inverse) {
			memcpy(marker, place, size);
			*marker = ~*marker;
		}
		memcpy(place, marker, size);
	}
}

/* An output that still holds a marker, or -1. */
static int find_unwritten(const struct vendor_device *vendor, const struct submission *submission)
{
	for (uint32_t i = 0; i < 2 * submission->result_count; i++) {
		size_t size;
		const uint8_t *place = marker_place(submission, i / 2, i % 2, &size);

		if (size && !memcmp(place, &vendor->markers[i / 2][i % 2], size))
			return (int)(i / 2);
	}
	return -1;
}

/* The driver checks neither the descriptor nor the ranges, and oopses on a bad one. */
static int check_job(const struct neutron_device *device, struct submission *submission)
{
	const struct buffer *buffer = submission->buffer;
	struct stat status;

	if (fstat(buffer->fd, &status) || status.st_ino != buffer->inode)
		return failure(&submission->failure, -EBADF,
			       "the program closed descriptor %d, which was a job buffer of %s",
			       buffer->fd, device->name);
	if (submission->inputs.offset > submission->outputs.offset ||
	    (uint64_t)submission->outputs.offset + submission->outputs.size > buffer->size)
		return failure(&submission->failure, -EINVAL,
			       "the job's tensors do not lie in its buffer");
	return 0;
}

static int start(const struct neutron_device *device, struct submission *submission)
{
	struct region inputs = submission->inputs, outputs = submission->outputs;
	uint64_t base = submission->buffer->address | VENDOR_BASE_CONTROL;
	struct vendor_job job = {
		.tensor_array_offset = submission->tensor_array_offset,
		.microcode_offset = submission->microcode_offset,
		.tensor_count = submission->tensor_count,
		.base_low = (uint32_t)base,
		.base_high = base >> 32,
		.buffer_fd = submission->buffer->fd,
		/* Through the outputs, so that no dirty marker can later overwrite a result. */
		.clean_offset = inputs.offset,
		.clean_size = outputs.offset + outputs.size - inputs.offset,
		.invalidate_offset = outputs.offset,
		.invalidate_size = outputs.size,
	};
	int fd = vendor_call(device->info.fd, VENDOR_INFERENCE_CREATE, &job);

	if (fd == -EINVAL)
		return failure(
			&submission->failure, -ENOTSUP,
			"the driver of %s does not take a job of generation D; see the manual's page on boards",
			device->name);
	return fd < 0 ? node_explain(device->name, fd, "submit a job", &submission->failure) : fd;
}

static bool ends_by(int fd, int64_t deadline_ns)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };
	int64_t left_ns;

	do {
		left_ns = MAX(deadline_ns - monotonic_ns(), 0);
		if (poll(&request, 1, (int)((left_ns + NS_PER_MS - 1) / NS_PER_MS)) > 0)
			return true;
	} while (left_ns);
	return false;
}

/* Wait until the job ends or counts as hung. Returns whether it kept to its timeout. */
static bool await(struct neutron_device *device, int fd, uint32_t timeout_ms)
{
	int64_t start_ns = monotonic_ns();

	if (ends_by(fd, start_ns + MIN(timeout_ms, HUNG_AFTER_MS) * NS_PER_MS))
		return true;
	if (timeout_ms <= HUNG_AFTER_MS) {
		ends_by(fd, start_ns + HUNG_AFTER_MS * NS_PER_MS);
		return false;
	}
	vendor_allow_signals(device);
	return ends_by(fd, start_ns + timeout_ms * NS_PER_MS);
}

static int explain_unfinished(struct submission *submission, uint32_t status)
{
	if (status == VENDOR_PENDING || status == VENDOR_RUNNING)
		return failure(
			&submission->failure, -ETIMEDOUT,
			"the job timed out: %s after %u ms; %s. If every job does this, use the firmware that came with the kernel: firmware 3.2 hangs on NXP's kernels from before mid-2026",
			status == VENDOR_PENDING ? "it had not started" : "it was given up",
			submission->timeout_ms,
			status == VENDOR_PENDING ?
				"end any program whose own job is stuck on the NPU" :
				"the next job resets the NPU; raise the timeout if the model needs longer");
	return failure(
		&submission->failure, -EIO,
		"the NPU's firmware did not boot or did not take the job; see the kernel log");
}

static bool is_error(uint32_t code)
{
	return code && code != VENDOR_IDLE_CODE;
}

static int collect(struct neutron_device *device, struct submission *submission, int fd,
		   bool in_time)
{
	struct vendor_job_state state = { 0 };
	int ret = vendor_call(fd, VENDOR_INFERENCE_STATE, &state);

	if (ret || state.status != VENDOR_DONE) {
		vendor_strand(device->state, submission->buffer);
		if (ret)
			return node_explain(device->name, ret, "wait for a job",
					    &submission->failure);
		return explain_unfinished(submission, state.status);
	}
	vendor_release_stranded(device->state);

	/* The driver reports the end before it has invalidated the outputs. */
	ret = vendor_sync(device, submission->buffer, submission->outputs, VENDOR_TO_CPU,
			  &submission->failure);
	if (ret)
		return ret;
	/* The newest drivers store the code just after the status. */
	if (!state.error_code)
		vendor_call(fd, VENDOR_INFERENCE_STATE, &state);
	if (is_error(state.error_code))
		return submission_refused(submission, state.error_code, NULL);
	if (!in_time)
		return failure(
			&submission->failure, -ETIMEDOUT,
			"the job timed out: it was still running after %u ms; raise the timeout if the model needs longer",
			submission->timeout_ms);
	return 0;
}

static int run_once(struct neutron_device *device, struct submission *submission,
		    bool inverse_markers)
{
	struct vendor_device *vendor = device->state;
	int64_t start_ns;
	bool in_time;
	int fd, ret;

	place_markers(vendor, submission, inverse_markers);
	start_ns = monotonic_ns();
	fd = start(device, submission);
	if (fd < 0)
		return fd;
	atomic_store(&vendor->job_fd, fd);
	in_time = await(device, fd, submission->timeout_ms);
	submission->device_ns = monotonic_ns() - start_ns;
	ret = collect(device, submission, fd, in_time);
	atomic_store(&vendor->job_fd, -1);
	close(fd);
	return ret;
}

static int run_until_proven(struct neutron_device *device, struct submission *submission)
{
	int ret = run_once(device, submission, false), unwritten;

	if (ret || find_unwritten(device->state, submission) < 0)
		return ret;
	/* A result can equal its marker by chance, but it cannot then equal the opposite too. */
	ret = run_once(device, submission, true);
	if (ret)
		return ret;
	unwritten = find_unwritten(device->state, submission);
	if (unwritten < 0)
		return 0;
	return failure(
		&submission->failure, -EREMOTEIO,
		"the firmware failed the job: it did not write output %d, and NXP's driver lost the error code; check that converter and firmware are of one release",
		unwritten);
}

int vendor_run(struct neutron_device *device, struct submission *submission)
{
	int ret = vendor_lock(device, &submission->failure);

	if (ret)
		return ret;
	ret = check_job(device, submission) ?: run_until_proven(device, submission);
	vendor_unlock(device);
	/* To the driver, a device that went away is only one more job that failed. */
	return ret ? neutron_device_check(device, &submission->failure) ?: ret : 0;
}
