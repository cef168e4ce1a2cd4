/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_JOB_H
#define NEUTRON_JOB_H

#include <neutron/convert.h>
#include <neutron/session.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Jobs
 *
 * A job is one set of a session's tensors. Fill its inputs, submit it, wait, read its outputs, and
 * use it again; none of that allocates. Several jobs can be in flight, so that the CPU fills one
 * while the NPU works on another. One thread at a time may use a job.
 *
 * From neutron_job_submit() until neutron_job_wait() has given its result, the tensors are the
 * NPU's, and the functions that touch them return -EBUSY.
 */
struct neutron_job;

/**
 * enum neutron_direction - which of a graph's tensors
 * @NEUTRON_INPUT: its inputs
 * @NEUTRON_OUTPUT: its outputs
 */
enum neutron_direction {
	NEUTRON_INPUT,
	NEUTRON_OUTPUT,
};

/**
 * struct neutron_data_format - the caller's side of a tensor; zero means as the model states it
 * @size: sizeof(struct neutron_data_format)
 * @type: %NEUTRON_TYPE_FLOAT32 for an 8-bit tensor quantises or dequantises on the way. Any other
 *        type must be the tensor's own
 * @rank: of @shape and @dim_order
 * @shape: needed for a channels-last tensor of a bare payload, which has none of its own
 * @dim_order: the dimensions in the caller's memory, outermost first. For a channels-last tensor
 *             of a payload: {0, 1, 2, 3} is NCHW and {0, 2, 3, 1} is NHWC. For a .tflite's tensor:
 *             {0, 1, 2, 3} is NHWC and {0, 3, 1, 2} is NCHW
 * @quantization: needed for float data if the tensor has no scale, as in most .pte files
 */
struct neutron_data_format {
	size_t size;
	enum neutron_type type;
	uint32_t rank;
	const int32_t *shape;
	const uint8_t *dim_order;
	const struct neutron_quantization *quantization;
};

/**
 * struct neutron_timings - where a job's latest run took its time. Later releases may append fields
 * @input_ns: converting the inputs
 * @submit_ns: submitting
 * @wait_ns: from then until neutron_job_wait() saw the end: queueing, the NPU and waking up
 * @output_ns: converting the outputs
 * @queue_ns: from submission until the NPU had the job: other jobs, power-up and cache maintenance
 * @device_ns: the NPU's own time
 */
struct neutron_timings {
	uint64_t input_ns;
	uint64_t submit_ns;
	uint64_t wait_ns;
	uint64_t output_ns;
	uint64_t queue_ns;
	uint64_t device_ns;
};

/**
 * struct neutron_profile_event - a point in time, as the firmware recorded it
 * @event: its event code
 * @opcode: %NEUTRON_PROFILE_KERNEL_CALL for an operator of the model; others are passed on as they are
 * @function: its function code
 * @timestamp_code: its timestamp code
 * @time: in the firmware's ticks, which wrap
 */
struct neutron_profile_event {
	uint8_t event;
	uint8_t opcode;
	uint8_t function;
	uint8_t timestamp_code;
	uint32_t time;
};

#define NEUTRON_PROFILE_KERNEL_CALL 6

/**
 * struct neutron_profile_record - one step of a job
 * @start: when it began
 * @stop: when it ended
 */
struct neutron_profile_record {
	struct neutron_profile_event start;
	struct neutron_profile_event stop;
};

/**
 * neutron_job_create() - take one of a session's tensor sets
 * @session: the session
 * @job: the result
 * @error: optional
 *
 * Return: 0, -EBUSY if the session's job_count are all taken, or -ENOMEM.
 */
int neutron_job_create(struct neutron_session *session, struct neutron_job **job,
		       struct neutron_error *error);

/**
 * neutron_job_free() - wait for a job if it is in flight, and give its tensor set back
 * @job: may be NULL
 */
void neutron_job_free(struct neutron_job *job);

/**
 * neutron_job_set_input() - convert an input into the job buffer, in one pass
 * @job: the job
 * @argument: index among the call's inputs. One that the NPU does not use is ignored
 * @data: the tensor
 * @size: its bytes, which must be exact
 * @format: optional
 * @error: optional
 *
 * An input keeps its value from run to run.
 *
 * Return: 0, -EINVAL for a wrong index, size or format, or -EBUSY.
 */
int neutron_job_set_input(struct neutron_job *job, uint32_t argument, const void *data, size_t size,
			  const struct neutron_data_format *format, struct neutron_error *error);

/**
 * neutron_job_set_image() - normalise and quantise an image into the job buffer, in one pass
 * @job: the job
 * @argument: index among the call's inputs; an 8-bit tensor that the NPU takes as NHWC
 * @image: of the tensor's height, width and channels
 * @quantization: NULL for the tensor's own
 * @error: optional
 *
 * Return: as neutron_job_set_input().
 */
int neutron_job_set_image(struct neutron_job *job, uint32_t argument,
			  const struct neutron_image *image,
			  const struct neutron_quantization *quantization,
			  struct neutron_error *error);

/**
 * neutron_job_get_output() - convert an output out of the job buffer, in one pass
 * @job: the job
 * @argument: index among the call's outputs
 * @data: the result
 * @size: its bytes, which must be exact
 * @format: optional
 * @error: optional
 *
 * Return: as neutron_job_set_input(), or -ENODATA unless the latest run computed a result.
 */
int neutron_job_get_output(struct neutron_job *job, uint32_t argument, void *data, size_t size,
			   const struct neutron_data_format *format, struct neutron_error *error);

/**
 * neutron_job_get_memory() - find a tensor's place in the job buffer, to use it with no copy
 * @job: the job
 * @direction: input or output
 * @index: in the NPU's order, as in &struct neutron_graph
 * @data: the result, in the NPU's layout, aligned to 64 bytes and valid until the job is freed.
 *        Leave it alone while the job is in flight, and never write to an output
 * @size: its bytes; optional
 * @error: optional
 *
 * Return: 0, or -EINVAL for a wrong index or a bound tensor.
 */
int neutron_job_get_memory(struct neutron_job *job, enum neutron_direction direction,
			   uint32_t index, void **data, size_t *size, struct neutron_error *error);

/**
 * neutron_job_export() - share a tensor, and nothing else of the job buffer, as a dma-buf
 * @job: of a session with %NEUTRON_SESSION_SHAREABLE
 * @direction: input or output
 * @index: in the NPU's order
 * @fd: the result, for the caller to close. The tensor is at its offset 0. That of an output
 *      is read-only
 * @error: optional
 *
 * Return: 0, -EINVAL, or -ENOTSUP on a device that cannot export.
 */
int neutron_job_export(struct neutron_job *job, enum neutron_direction direction, uint32_t index,
		       int *fd, struct neutron_error *error);

/**
 * neutron_job_bind() - make the NPU use a foreign dma-buf as a tensor, with no copy
 * @job: of a session with %NEUTRON_SESSION_SHAREABLE
 * @direction: input or output
 * @index: in the NPU's order
 * @fd: the dma-buf, which the caller may close afterwards; -1 to go back to the job's own memory
 * @offset: of the tensor in the dma-buf, a multiple of the page size
 * @error: optional
 *
 * It replaces an earlier binding, which is gone even if the call fails. To make a run wait for the
 * dma-buf's producer, call neutron_job_add_fence() before it.
 *
 * Return: 0, -EINVAL, -EBUSY, or -ENOTSUP on a device that cannot bind.
 */
int neutron_job_bind(struct neutron_job *job, enum neutron_direction direction, uint32_t index,
		     int fd, uint64_t offset, struct neutron_error *error);

#define NEUTRON_MAX_FENCES 16

/**
 * neutron_job_add_fence() - make the job's next run wait until a producer has written its input
 * @job: the job
 * @fd: a sync_file, or a dma-buf, which stands for the writes that are pending on it now. The
 *      caller may close it afterwards
 * @error: optional
 *
 * The fence applies to the next submission that succeeds, and to no later one. That submission
 * returns at once, and the NPU reads the inputs only after all of the job's fences have signalled,
 * with or without an error. Later jobs on the same device wait behind it. The session's timeout
 * does not count this time.
 *
 * Return: 0; -EINVAL for any other kind of descriptor; -E2BIG if the job has %NEUTRON_MAX_FENCES
 * already; or -EBUSY.
 */
int neutron_job_add_fence(struct neutron_job *job, int fd, struct neutron_error *error);

/**
 * neutron_job_submit() - queue a job and return at once
 * @job: the job
 * @error: optional
 *
 * Return: 0; -EBUSY if it is in flight; -ENODATA if an input was never set, mapped, exported or
 * bound; -EAGAIN if the device's queue is full; -ENODEV if the device is gone.
 */
int neutron_job_submit(struct neutron_job *job, struct neutron_error *error);

#define NEUTRON_WAIT_FOREVER (-1)

/**
 * neutron_job_wait() - wait for a job's result
 * @job: a job that was submitted
 * @timeout_ms: how long to wait: 0 only asks, and %NEUTRON_WAIT_FOREVER relies on the session's
 *              timeout. Signals do not end the wait
 * @error: optional
 *
 * Return: -EINPROGRESS if the job is still in flight. Otherwise its result, as often as asked: 0;
 * -ETIMEDOUT if it ran past the session's timeout; -EFAULT for a device fault; -EREMOTEIO for an
 * error of the firmware, see neutron_job_get_firmware_error(); -ENODEV if the device is gone; or
 * another negative errno. A job that failed can be submitted again.
 */
int neutron_job_wait(struct neutron_job *job, int timeout_ms, struct neutron_error *error);

/**
 * neutron_job_run() - submit a job and wait for it
 * @job: the job
 * @error: optional
 *
 * If the device's queue is full, this call waits for room, so any number of threads may make it.
 *
 * Return: as neutron_job_submit() and neutron_job_wait().
 */
int neutron_job_run(struct neutron_job *job, struct neutron_error *error);

/**
 * neutron_job_check() - ask whether a job belongs to this process, without a system call
 * @job: the job
 * @error: optional
 *
 * Return: 0, or -ECHILD if the job was inherited through fork().
 */
int neutron_job_check(const struct neutron_job *job, struct neutron_error *error);

/**
 * neutron_job_get_fd() - get a descriptor for poll() or epoll
 * @job: the job
 * @error: optional
 *
 * It is readable from the end of each run until neutron_job_wait() has given the result. It belongs
 * to the job: do not read or close it.
 *
 * Return: the descriptor, the same for the job's whole life, or a negative errno.
 */
int neutron_job_get_fd(struct neutron_job *job, struct neutron_error *error);

/**
 * neutron_job_get_firmware_error() - get the firmware's own code for a run that gave -EREMOTEIO
 * @job: the job
 *
 * Return: the code, or 0 after any other result.
 */
uint32_t neutron_job_get_firmware_error(const struct neutron_job *job);

/**
 * neutron_job_get_timings() - get the time that each stage of the latest run took
 * @job: the job
 *
 * Return: the timings, which the job owns; all 0 without %NEUTRON_SESSION_TIMINGS.
 */
const struct neutron_timings *neutron_job_get_timings(const struct neutron_job *job);

/**
 * neutron_job_get_profile() - decode the profile of the latest run
 * @job: the job
 * @records: the result
 * @capacity: of @records; may be 0
 * @error: optional
 *
 * Return: how many records there are, which may exceed @capacity and is 0 for a graph converted
 * without profiling; -EBUSY; or -ENODATA unless the latest run computed a result.
 */
int neutron_job_get_profile(struct neutron_job *job, struct neutron_profile_record *records,
			    size_t capacity, struct neutron_error *error);

#ifdef __cplusplus
}
#endif

#endif
