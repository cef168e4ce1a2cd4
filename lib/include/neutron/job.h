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
 * A job is in flight from neutron_job_submit() until neutron_job_wait() has given its result. In
 * that time its tensors belong to the NPU, and the functions that touch them return -EBUSY.
 *
 * Tensors are numbered in two ways. An "argument" counts them as the model's operator or delegate
 * call lists them. An "index" counts them as the NPU does, in the order of &struct neutron_graph.
 * The two differ only for an ExecuTorch payload, which may reorder or ignore arguments.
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
 * struct neutron_data_format - how the caller's data differs from the model's tensor
 * @size: set this to sizeof(struct neutron_data_format)
 * @type: the type of the caller's elements. With %NEUTRON_TYPE_FLOAT32 and an 8-bit tensor, the
 *        library quantises or dequantises as it copies. Any other type must be the tensor's own
 * @rank: the number of entries in @shape and @dim_order
 * @shape: the tensor's shape. Only a channels-last tensor of a bare payload needs it, because a
 *         payload does not state shapes
 * @dim_order: the dimensions in the caller's memory, outermost first. For a channels-last tensor
 *             of a payload: {0, 1, 2, 3} is NCHW and {0, 2, 3, 1} is NHWC. For a .tflite's tensor:
 *             {0, 1, 2, 3} is NHWC and {0, 3, 1, 2} is NCHW
 * @quantization: the scale and zero point for float data. It is needed if the tensor has no scale
 *                of its own, as in most .pte files
 *
 * Every field but @size may be zero, which means that the data is as the model states it.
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
 * @input_ns: the time spent converting the inputs
 * @submit_ns: the time that the submitting call took
 * @wait_ns: the time from that call's return until neutron_job_wait() saw the job's end
 * @output_ns: the time spent converting the outputs
 * @queue_ns: the time from submission until the NPU had the job, which goes on other jobs,
 *            powering up and cache maintenance
 * @device_ns: the time for which the NPU worked on the job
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
 * @opcode: %NEUTRON_PROFILE_KERNEL_CALL if the step is an operator of the model. The meaning of
 *          other values is not public
 * @function: its function code
 * @timestamp_code: its timestamp code
 * @time: the firmware's clock in ticks, which wraps around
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
 * neutron_job_create() - create a job, which takes one of a session's sets of tensors
 * @session: the session
 * @job: receives the job
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0, -EBUSY if the session already has as many jobs as its options allow, or -ENOMEM.
 */
int neutron_job_create(struct neutron_session *session, struct neutron_job **job,
		       struct neutron_error *error);

/**
 * neutron_job_free() - free a job, after waiting for it if it is in flight
 * @job: the job, or NULL
 */
void neutron_job_free(struct neutron_job *job);

/**
 * neutron_job_set_input() - convert an input into the job buffer, in one pass
 * @job: the job
 * @argument: the number of the input argument. If the NPU does not use it, nothing is copied
 * @data: the tensor's elements
 * @size: the size of @data in bytes, which must fit the tensor exactly
 * @format: how @data differs from the model's tensor, or NULL if it does not
 * @error: receives the message if the call fails; may be NULL
 *
 * An input keeps its value from run to run.
 *
 * Return: 0, -EINVAL for a wrong argument, size or format, or -EBUSY if the job is in flight.
 */
int neutron_job_set_input(struct neutron_job *job, uint32_t argument, const void *data, size_t size,
			  const struct neutron_data_format *format, struct neutron_error *error);

/**
 * neutron_job_set_image() - normalise and quantise an image into the job buffer, in one pass
 * @job: the job
 * @argument: the number of the input argument, which must be 8-bit and NHWC on the NPU
 * @image: the pixels, which must have the tensor's height, width and channels
 * @quantization: the scale and zero point to apply, or NULL for the tensor's own
 * @error: receives the message if the call fails; may be NULL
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
 * @argument: the number of the output argument
 * @data: receives the tensor's elements
 * @size: the size of @data in bytes, which must fit the tensor exactly
 * @format: how @data differs from the model's tensor, or NULL if it does not
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: as neutron_job_set_input(), or -ENODATA if the job has not run, has failed or is a dry
 * run.
 */
int neutron_job_get_output(struct neutron_job *job, uint32_t argument, void *data, size_t size,
			   const struct neutron_data_format *format, struct neutron_error *error);

/**
 * neutron_job_get_memory() - find a tensor's place in the job buffer, to use it with no copy
 * @job: the job
 * @direction: whether the tensor is an input or an output
 * @index: the tensor's number in the NPU's order
 * @data: receives the tensor's address, which is aligned to 64 bytes
 * @size: receives the tensor's size in bytes; may be NULL
 * @error: receives the message if the call fails; may be NULL
 *
 * The memory holds the tensor in the NPU's layout, and is valid until the job is freed. Do not
 * touch it while the job is in flight, and never write to an output.
 *
 * Return: 0, or -EINVAL for a wrong index or a tensor that is bound to a dma-buf.
 */
int neutron_job_get_memory(struct neutron_job *job, enum neutron_direction direction,
			   uint32_t index, void **data, size_t *size, struct neutron_error *error);

/**
 * neutron_job_export() - share a tensor, and nothing else of the job buffer, as a dma-buf
 * @job: a job of a session with %NEUTRON_SESSION_SHAREABLE
 * @direction: whether the tensor is an input or an output
 * @index: the tensor's number in the NPU's order
 * @fd: receives the dma-buf, which the caller must close. The tensor starts at its offset 0. An
 *      output's dma-buf is read-only
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0; -EINVAL for a wrong index or a session that is not shareable; or -ENOTSUP on a device
 * that cannot export.
 */
int neutron_job_export(struct neutron_job *job, enum neutron_direction direction, uint32_t index,
		       int *fd, struct neutron_error *error);

/**
 * neutron_job_bind() - make the NPU use a foreign dma-buf as a tensor, with no copy
 * @job: a job of a session with %NEUTRON_SESSION_SHAREABLE
 * @direction: whether the tensor is an input or an output
 * @index: the tensor's number in the NPU's order
 * @fd: the dma-buf, which the caller may close afterwards; -1 to go back to the job's own memory
 * @offset: where the tensor starts in the dma-buf; a multiple of the page size
 * @error: receives the message if the call fails; may be NULL
 *
 * The call first undoes the tensor's earlier binding, even if it then fails. To make a run wait for
 * the dma-buf's producer, call neutron_job_add_fence() before it.
 *
 * Return: 0; -EINVAL for a wrong index, offset or dma-buf, or a session that is not shareable;
 * -EBUSY if the job is in flight; or -ENOTSUP on a device that cannot bind.
 */
int neutron_job_bind(struct neutron_job *job, enum neutron_direction direction, uint32_t index,
		     int fd, uint64_t offset, struct neutron_error *error);

#define NEUTRON_MAX_FENCES 16

/**
 * neutron_job_add_fence() - make the job's next run wait until a producer has written its input
 * @job: the job
 * @fd: a sync_file, or a dma-buf, which stands for the writes that are pending on it now. The
 *      caller may close it afterwards
 * @error: receives the message if the call fails; may be NULL
 *
 * The fence applies to the next submission that succeeds, and to no later one. That submission
 * returns at once, and the NPU reads the inputs only after all of the job's fences have signalled,
 * with or without an error. Later jobs on the same device wait behind it. The session's timeout
 * does not count this time.
 *
 * Return: 0; -EINVAL for any other kind of descriptor; -E2BIG if the job has %NEUTRON_MAX_FENCES
 * already; or -EBUSY if it is in flight.
 */
int neutron_job_add_fence(struct neutron_job *job, int fd, struct neutron_error *error);

/**
 * neutron_job_submit() - queue a job and return at once
 * @job: the job
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0; -EBUSY if it is in flight; -ENODATA if an input was never set, mapped, exported or
 * bound; -EAGAIN if the device's queue is full; -ENODEV if the device is gone.
 */
int neutron_job_submit(struct neutron_job *job, struct neutron_error *error);

#define NEUTRON_WAIT_FOREVER (-1)

/**
 * neutron_job_wait() - wait for a job's result
 * @job: a job that was submitted
 * @timeout_ms: how long to wait. With 0 the call returns at once, and with %NEUTRON_WAIT_FOREVER
 *              it waits until the job ends or times out. Signals do not end the wait
 * @error: receives the message if the call fails; may be NULL
 *
 * Once a job has ended, each further call gives the same result. A job that failed can be submitted
 * again.
 *
 * Return: 0 if the job succeeded; -EINPROGRESS if it is still in flight; -ETIMEDOUT if it ran past
 * the session's timeout; -EFAULT if the NPU halted on a fault; -EREMOTEIO if the firmware refused
 * it (see neutron_job_get_firmware_error()); -ENODEV if the device is gone; or another negative
 * errno.
 */
int neutron_job_wait(struct neutron_job *job, int timeout_ms, struct neutron_error *error);

/**
 * neutron_job_run() - submit a job and wait for it
 * @job: the job
 * @error: receives the message if the call fails; may be NULL
 *
 * If the device's queue is full, this call waits for room, so any number of threads may make it.
 *
 * Return: as neutron_job_submit() and neutron_job_wait().
 */
int neutron_job_run(struct neutron_job *job, struct neutron_error *error);

/**
 * neutron_job_check() - ask whether a job belongs to this process, without a system call
 * @job: the job
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0, or -ECHILD if the job was inherited through fork().
 */
int neutron_job_check(const struct neutron_job *job, struct neutron_error *error);

/**
 * neutron_job_get_fd() - get a descriptor for poll() or epoll
 * @job: the job
 * @error: receives the message if the call fails; may be NULL
 *
 * The descriptor is readable from the end of each run until neutron_job_wait() has given the
 * result. It belongs to the job: do not read or close it.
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
 * @records: receives the first @capacity records
 * @capacity: how many records fit into @records; may be 0
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: how many records there are, which may exceed @capacity and is 0 for a graph converted
 * without profiling; -EBUSY if the job is in flight; or -ENODATA if it has not run, has failed or
 * is a dry run.
 */
int neutron_job_get_profile(struct neutron_job *job, struct neutron_profile_record *records,
			    size_t capacity, struct neutron_error *error);

#ifdef __cplusplus
}
#endif

#endif
