/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_RUNNER_H
#define NEUTRON_RUNNER_H

#include <neutron/neutron.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Runners
 *
 * A runner is a whole model that is loaded on one device. It runs the model's Neutron graphs on the
 * NPU, and the operators around them on the CPU. It checks everything and builds its tables when it
 * is created, and from then on it needs neither the model nor its file. Threads may share a runner.
 * These functions are in libneutron-runner, whose pkg-config name is neutron-runner.
 *
 * Runners and inferences belong to the process that created them. A child of fork() may free the
 * ones that it inherits, which does not affect the parent. In the child, the calls that set, run or
 * read an inference return -ECHILD, and the inference's memory must not be used.
 */
struct neutron_runner;

/* The flags of struct neutron_runner_options, which describes them. */
#define NEUTRON_RUNNER_ONE_GRAPH (1u << 0)
#define NEUTRON_RUNNER_DRY_RUN (1u << 1)
#define NEUTRON_RUNNER_TIMINGS (1u << 2)
#define NEUTRON_RUNNER_EDGES (1u << 3)

/**
 * struct neutron_runner_options - how to load a model; 0 chooses each field's default
 * @size: sizeof(struct neutron_runner_options)
 * @method: the name of a .pte's method, or of a .tflite's signature. The default is "forward" for a
 *          .pte and the first one for a .tflite. If that has no Neutron graph, the default is the
 *          first method that has one
 * @graph: the graph to run with %NEUTRON_RUNNER_ONE_GRAPH, as an index among the graphs of
 *         &struct neutron_model_info
 * @inference_count: how many inferences may exist at once. The default is 1, and the limit is
 *                   %NEUTRON_MAX_JOBS
 * @timeout_ms: how long the NPU may work on one graph. The default is %NEUTRON_DEFAULT_TIMEOUT_MS
 * @flags: any of the four flags below
 *
 * %NEUTRON_RUNNER_ONE_GRAPH runs only the graph that @graph names. The runner then has that graph's
 * inputs and outputs in place of the model's.
 *
 * %NEUTRON_RUNNER_DRY_RUN submits the graphs, but runs no host operator and gives no outputs. The
 * model may then have operators that the runner lacks. This is how a virtual NPU takes a model for
 * silicon, if the device was opened with %NEUTRON_DEVICE_DRY_RUN.
 *
 * %NEUTRON_RUNNER_TIMINGS makes each inference read the clock at every stage, for
 * neutron_inference_get_timings().
 *
 * %NEUTRON_RUNNER_EDGES adds the data flow between the steps to &struct neutron_runner_info.
 */
struct neutron_runner_options {
	size_t size;
	const char *method;
	uint32_t graph;
	uint32_t inference_count;
	uint32_t timeout_ms;
	uint32_t flags;
};

/**
 * enum neutron_step_kind - where a step runs
 * @NEUTRON_STEP_GRAPH: the step is a Neutron graph, which runs on the NPU
 * @NEUTRON_STEP_HOST: the step is an operator that runs on the CPU
 * @NEUTRON_STEP_CONVERSION: the step quantises a graph's input or dequantises a graph's output. It
 *                           takes the place of the copy into or out of the job buffer
 * @NEUTRON_STEP_UNSUPPORTED: the runner cannot run the step
 */
enum neutron_step_kind {
	NEUTRON_STEP_GRAPH,
	NEUTRON_STEP_HOST,
	NEUTRON_STEP_CONVERSION,
	NEUTRON_STEP_UNSUPPORTED,
};

/**
 * struct neutron_step - one operator of a model
 * @name: the operator's name, such as "SOFTMAX" or "aten::add.out". It may come from the file, so
 *        it may hold characters that cannot be printed
 * @kind: where the step runs
 * @graph: for %NEUTRON_STEP_GRAPH, the index among the graphs of &struct neutron_model_info
 * @reason: for %NEUTRON_STEP_UNSUPPORTED, why the step cannot run. It is NULL for other steps
 *
 * The library owns this structure. Later releases may append fields.
 */
struct neutron_step {
	const char *name;
	enum neutron_step_kind kind;
	uint32_t graph;
	const char *reason;
};

#define NEUTRON_EDGE_FROM_INPUT (1u << 0)
#define NEUTRON_EDGE_TO_OUTPUT (1u << 1)

/**
 * struct neutron_edge - a tensor on its way to one of its readers
 * @tensor: the tensor, which is never a constant
 * @from: the index of the step that writes the tensor. With %NEUTRON_EDGE_FROM_INPUT, it is the
 *        tensor's index among the model's inputs
 * @to: the index of the step that reads the tensor. With %NEUTRON_EDGE_TO_OUTPUT, it is the tensor's
 *      index among the model's outputs
 * @flags: any of %NEUTRON_EDGE_FROM_INPUT and %NEUTRON_EDGE_TO_OUTPUT
 */
struct neutron_edge {
	const struct neutron_tensor *tensor;
	uint32_t from;
	uint32_t to;
	uint32_t flags;
};

/**
 * struct neutron_runner_info - the inputs, outputs and steps of a runner
 * @container: the kind of file that the model came from
 * @method: the name of the method that runs
 * @target: the target of the graphs, such as "imx95" or "virt". It is "" if the model does not say
 * @input_count: the number of @inputs
 * @output_count: the number of @outputs
 * @step_count: the number of @steps
 * @graph_count: how many of the steps are Neutron graphs
 * @unsupported_count: how many of the steps cannot run
 * @inputs: the model's inputs, in its own order
 * @outputs: the model's outputs, in its own order
 * @steps: the model's operators, in its own order
 * @edges: the data flow, in the order of its readers. It is NULL without %NEUTRON_RUNNER_EDGES
 * @edge_count: the number of @edges
 *
 * A bare payload states no shapes, so its tensors are int8 vectors in the NPU's layout. The library
 * owns this structure. Later releases may append fields.
 */
struct neutron_runner_info {
	enum neutron_container container;
	const char *method;
	const char *target;
	uint32_t input_count;
	uint32_t output_count;
	uint32_t step_count;
	uint32_t graph_count;
	uint32_t unsupported_count;
	const struct neutron_tensor *const *inputs;
	const struct neutron_tensor *const *outputs;
	const struct neutron_step *const *steps;
	const struct neutron_edge *edges;
	uint32_t edge_count;
};

/**
 * neutron_runner_check() - find out, without a device, whether a model runs whole
 * @model: a model for any target
 * @options: optional; the options with which the model would be loaded
 * @info: optional; receives a description of the model, or NULL if there can be none
 * @error: optional; receives the message of a failure
 *
 * A model that is refused may still get a description, whose steps then name every operator that
 * cannot run. The description stays valid after @model is freed. Free it with
 * neutron_runner_info_free(), whatever this function returned.
 *
 * Return: 0 if the model runs whole. The result is -ENOTSUP if an operator cannot run, -ENOEXEC if
 * the method has no Neutron graph, -ENOENT if there is no such method, and -ERANGE if there is no
 * such graph. It is -E2BIG if the model passes a limit, -EBADMSG or -EINVAL if it is damaged,
 * -EINVAL if the options are not valid, and -ENOMEM if memory runs out.
 */
int neutron_runner_check(const struct neutron_model *model,
			 const struct neutron_runner_options *options,
			 struct neutron_runner_info **info, struct neutron_error *error);

/**
 * neutron_runner_info_free() - free a description that neutron_runner_check() gave
 * @info: the description, which may be NULL
 */
void neutron_runner_info_free(struct neutron_runner_info *info);

/**
 * neutron_runner_create() - load a model on a device
 * @device: the device, which may be closed afterwards
 * @model: the model, which may be freed afterwards
 * @options: optional; NULL chooses the defaults
 * @runner: receives the runner
 * @error: optional; receives the message of a failure
 *
 * Return: 0, or an error of neutron_runner_check() or neutron_session_create().
 */
int neutron_runner_create(struct neutron_device *device, const struct neutron_model *model,
			  const struct neutron_runner_options *options,
			  struct neutron_runner **runner, struct neutron_error *error);

/**
 * neutron_runner_open() - load a model from a file, on a device that is given by name
 * @path: the file, which is a converted .tflite or .pte, or a bare payload
 * @device: a name as for neutron_device_open(), or NULL for the default device
 * @options: optional; NULL chooses the defaults
 * @runner: receives the runner
 * @error: optional; receives the message of a failure
 *
 * This function opens the model and the device, calls neutron_runner_create(), and releases both.
 * To load several models on one open device, call neutron_runner_create() yourself.
 *
 * Return: 0, or an error of neutron_model_open(), neutron_device_open() or neutron_runner_create().
 */
int neutron_runner_open(const char *path, const char *device,
			const struct neutron_runner_options *options,
			struct neutron_runner **runner, struct neutron_error *error);

/**
 * neutron_runner_free() - free a runner
 * @runner: the runner, which may be NULL
 *
 * The runner's inferences keep working. The model stays loaded until the last of them is freed.
 */
void neutron_runner_free(struct neutron_runner *runner);

/**
 * neutron_runner_get_info() - describe a runner
 * @runner: the runner
 *
 * Return: a description that stays valid as long as the runner or any of its inferences exists.
 */
const struct neutron_runner_info *neutron_runner_get_info(const struct neutron_runner *runner);

/**
 * DOC: Inferences
 *
 * An inference is one set of a runner's tensors. Set its inputs, run it, read its outputs, and use
 * it again. After the first run, none of that allocates memory. One thread at a time may use an
 * inference.
 *
 * The runner starts no thread. The host operators run inside neutron_inference_submit() and
 * neutron_inference_wait(), on the caller's thread. With two inferences in flight, the CPU can
 * therefore work on one while the NPU works on the other.
 *
 * An inference is in flight from neutron_inference_submit() until neutron_inference_wait() has
 * given its result. During that time, the functions that touch its tensors return -EBUSY.
 */
struct neutron_inference;

/**
 * struct neutron_inference_timings - the time that each stage of the latest run took
 * @input_ns: the time to set the inputs, and to convert tensors into job buffers
 * @submit_ns: the time to submit the graphs
 * @wait_ns: the time from each submission until the caller saw the graph end, less @device_ns. It
 *           covers other jobs, powering up, cache maintenance and waking up
 * @device_ns: the NPU's own time
 * @output_ns: the time to convert tensors out of job buffers, and to get the outputs
 * @host_ns: the time of the operators that run on the CPU
 * @step_ns: the time of each step of &struct neutron_runner_info. Where the runner has merged
 *           several operators, one of them gets the time of all
 *
 * The library owns this structure. Later releases may append fields.
 */
struct neutron_inference_timings {
	uint64_t input_ns;
	uint64_t submit_ns;
	uint64_t wait_ns;
	uint64_t device_ns;
	uint64_t output_ns;
	uint64_t host_ns;
	const uint64_t *step_ns;
};

/**
 * neutron_inference_create() - create a set of tensors for a runner
 * @runner: the runner
 * @inference: receives the inference
 * @error: optional; receives the message of a failure
 *
 * Return: 0, -EBUSY if the runner already has as many inferences as its options allow, or -ENOMEM.
 */
int neutron_inference_create(struct neutron_runner *runner, struct neutron_inference **inference,
			     struct neutron_error *error);

/**
 * neutron_inference_free() - free an inference
 * @inference: the inference, which may be NULL
 *
 * If one of the inference's graphs is on the NPU, this function first waits for it to end.
 */
void neutron_inference_free(struct neutron_inference *inference);

/**
 * neutron_inference_get_info() - describe an inference's runner
 * @inference: the inference
 *
 * Return: the same description as neutron_runner_get_info() gives.
 */
const struct neutron_runner_info *
neutron_inference_get_info(const struct neutron_inference *inference);

/**
 * neutron_inference_set_input() - copy or convert data into an input
 * @inference: the inference
 * @index: the input's index among the runner's inputs
 * @data: the tensor, which is no longer needed when the call returns
 * @size: the size of @data in bytes, which must be exactly that of the tensor in this format
 * @format: optional; says how @data differs from the model's tensor, as for neutron_job_set_input()
 * @error: optional; receives the message of a failure
 *
 * With a format, an 8-bit input takes float32 values, and an NHWC input takes NCHW data. An input
 * keeps its value from run to run.
 *
 * Return: 0, -EINVAL for a wrong index, size or format, or -EBUSY if the inference is in flight.
 */
int neutron_inference_set_input(struct neutron_inference *inference, uint32_t index,
				const void *data, size_t size,
				const struct neutron_data_format *format,
				struct neutron_error *error);

/**
 * neutron_inference_set_image() - normalise an image into an input
 * @inference: the inference
 * @index: the input, which must be one image of int8, uint8 or float32 values, in NHWC or NCHW
 *         order
 * @image: the pixels, which must have the input's height, width and channels
 * @quantization: the quantisation to apply, or NULL for the input's own. A float32 input ignores it
 * @error: optional; receives the message of a failure
 *
 * For a picture of another size, or for a camera's frame, use neutron_inference_set_frame().
 *
 * Return: 0, -EINVAL if the image does not fit the input, or -EBUSY if the inference is in flight.
 */
int neutron_inference_set_image(struct neutron_inference *inference, uint32_t index,
				const struct neutron_image *image,
				const struct neutron_quantization *quantization,
				struct neutron_error *error);

/**
 * neutron_inference_get_input_quantization() - find out which real values an input can hold
 * @inference: the inference
 * @index: the input's index among the runner's inputs
 * @quantization: receives the quantisation, whose scale is 0 if there is none
 * @error: optional; receives the message of a failure
 *
 * An 8-bit input gives its own quantisation. A float32 input that the model quantises straight away
 * gives the quantisation of that step. In both cases, values beyond its range are clipped.
 *
 * Return: 0, or -EINVAL for a wrong index.
 */
int neutron_inference_get_input_quantization(const struct neutron_inference *inference,
					     uint32_t index,
					     struct neutron_quantization *quantization,
					     struct neutron_error *error);

/**
 * neutron_inference_get_output() - copy or convert an output of the latest run
 * @inference: the inference
 * @index: the output's index among the runner's outputs
 * @data: receives the tensor
 * @size: the size of @data in bytes, which must be exactly that of the tensor in this format
 * @format: optional; says how @data differs from the model's tensor, as for
 *          neutron_job_get_output()
 * @error: optional; receives the message of a failure
 *
 * Return: 0, -EINVAL for a wrong index, size or format, -EBUSY if the inference is in flight, or
 * -ENODATA if it has not run, has failed or is a dry run.
 */
int neutron_inference_get_output(struct neutron_inference *inference, uint32_t index, void *data,
				 size_t size, const struct neutron_data_format *format,
				 struct neutron_error *error);

/**
 * neutron_inference_get_memory() - get the address of an input or an output, to use it in place
 * @inference: the inference
 * @direction: %NEUTRON_INPUT or %NEUTRON_OUTPUT
 * @index: the tensor's index among the runner's inputs or outputs
 * @data: receives the address, which stays the same until the inference is freed
 * @size: optional; receives the tensor's size in bytes
 * @error: optional; receives the message of a failure
 *
 * The tensor has the type and the dim order that the runner's description gives, and is aligned for
 * that type. If a graph reads or writes it unchanged, it lies in that graph's job buffer. Do not
 * touch the memory while the inference is in flight, and never write to an output.
 *
 * An input counts as set once you have its address. Ask for the address first and fill the input
 * afterwards, because a value that was set before the first call may be lost. An output holds a
 * result after each run that succeeded.
 *
 * Return: 0, -EINVAL for a wrong index, -EBUSY if the inference is in flight, or -ENODATA for an
 * output of a dry run.
 */
int neutron_inference_get_memory(struct neutron_inference *inference,
				 enum neutron_direction direction, uint32_t index, void **data,
				 size_t *size, struct neutron_error *error);

/**
 * neutron_inference_submit() - start an inference without waiting for the NPU
 * @inference: the inference
 * @error: optional; receives the message of a failure
 *
 * This function runs the host operators that come before the first graph, and queues that graph.
 * Call neutron_inference_wait() to finish the inference.
 *
 * Return: 0, -EBUSY if the inference is already in flight, -ENODATA if an input was never set, or
 * an error of neutron_job_submit() or of a host operator. A call that fails starts nothing, so it
 * needs no wait.
 */
int neutron_inference_submit(struct neutron_inference *inference, struct neutron_error *error);

/**
 * neutron_inference_wait() - continue an inference until it ends or the time is up
 * @inference: an inference that was submitted
 * @timeout_ms: how long to wait for the NPU. With 0, the call does only the work that needs no
 *              waiting. With %NEUTRON_WAIT_FOREVER, only the runner's own timeout applies
 * @error: optional; receives the message of a failure
 *
 * Whenever a graph ends, this function runs the host operators after it and submits the next graph.
 * If the device's queue is full at that moment, it waits for room and for that graph, whatever
 * @timeout_ms says. Signals do not end the wait. An inference that failed can be submitted again.
 *
 * Return: -EINPROGRESS if the inference is still in flight. Otherwise the function returns the
 * inference's result, as often as it is called. That is 0, an error of neutron_job_wait(), or the
 * error of a host operator, such as an index that is out of range.
 */
int neutron_inference_wait(struct neutron_inference *inference, int timeout_ms,
			   struct neutron_error *error);

/**
 * neutron_inference_run() - run an inference and wait for its result
 * @inference: the inference
 * @error: optional; receives the message of a failure
 *
 * Return: 0, or an error of neutron_inference_submit() or neutron_inference_wait().
 */
int neutron_inference_run(struct neutron_inference *inference, struct neutron_error *error);

/**
 * neutron_inference_get_fd() - get a descriptor for poll() or epoll
 * @inference: the inference
 * @error: optional; receives the message of a failure
 *
 * The descriptor is readable when neutron_inference_wait() can make progress. Call that function
 * with a timeout of 0, and poll again if it returns -EINPROGRESS, as it may for a model of several
 * graphs. The descriptor belongs to the inference, so do not read it or close it.
 *
 * Return: the descriptor, which is the same for the inference's whole life, or a negative errno.
 */
int neutron_inference_get_fd(struct neutron_inference *inference, struct neutron_error *error);

/**
 * neutron_inference_get_timings() - get the time that each stage of the latest run took
 * @inference: the inference
 *
 * Return: the timings, which the inference owns. They are all 0 unless the runner was created with
 * %NEUTRON_RUNNER_TIMINGS.
 */
const struct neutron_inference_timings *
neutron_inference_get_timings(const struct neutron_inference *inference);

/**
 * neutron_inference_get_profile() - decode the profile of one graph of the latest run
 * @inference: the inference
 * @step: the graph's index among the runner's steps
 * @records: receives the records
 * @capacity: how many records fit in @records, which may be 0
 * @error: optional; receives the message of a failure
 *
 * Return: the same as neutron_job_get_profile(), or -EINVAL if the step is not a graph.
 */
int neutron_inference_get_profile(struct neutron_inference *inference, uint32_t step,
				  struct neutron_profile_record *records, size_t capacity,
				  struct neutron_error *error);

#ifdef __cplusplus
}
#endif

#endif
