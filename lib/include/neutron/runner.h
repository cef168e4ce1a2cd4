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
 * A runner is a whole model loaded on one device. It runs the model's Neutron graphs on the NPU
 * and the operators around them on the CPU. It checks everything and builds its tables when it is
 * created, and from then on it needs neither the model nor its file. Threads may share a runner.
 * These functions are in libneutron-runner, whose pkg-config name is neutron-runner.
 *
 * Runners and inferences belong to the process that created them. A child of fork() may free the
 * ones that it inherits, which leaves the parent's untouched. Any other call on them that can fail
 * does so, with a message, and the child must not use their memory.
 */
struct neutron_runner;

/* Run only the graph that the options name, with its own inputs and outputs. */
#define NEUTRON_RUNNER_ONE_GRAPH (1u << 0)
/*
 * Only submit the graphs: run no host operator, and give no outputs. The model may then have
 * operators that the runner lacks. A virtual NPU takes a model for silicon in this way, if the
 * device was opened with NEUTRON_DEVICE_DRY_RUN.
 */
#define NEUTRON_RUNNER_DRY_RUN (1u << 1)
/* Read the clock at each stage, for neutron_inference_get_timings(). */
#define NEUTRON_RUNNER_TIMINGS (1u << 2)
/* Describe the data flow between the steps too, in &struct neutron_runner_info. */
#define NEUTRON_RUNNER_EDGES (1u << 3)

/**
 * struct neutron_runner_options - how to load a model; zero means the default
 * @size: sizeof(struct neutron_runner_options)
 * @method: the name of a .pte's method or of a .tflite's signature. The default is the method
 *          "forward", or a .tflite's first one; if that has no Neutron graph, the first that has
 * @graph: with %NEUTRON_RUNNER_ONE_GRAPH, an index among the graphs of &struct neutron_model_info
 * @inference_count: how many inferences may exist at once: 1 by default, at most %NEUTRON_MAX_JOBS
 * @timeout_ms: how long the NPU may work on one graph; %NEUTRON_DEFAULT_TIMEOUT_MS by default
 * @flags: %NEUTRON_RUNNER_ONE_GRAPH, %NEUTRON_RUNNER_DRY_RUN, %NEUTRON_RUNNER_TIMINGS,
 *         %NEUTRON_RUNNER_EDGES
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
 * @NEUTRON_STEP_GRAPH: it is a Neutron graph, which runs on the NPU
 * @NEUTRON_STEP_HOST: it is an operator that runs on the CPU
 * @NEUTRON_STEP_CONVERSION: it quantises floats for one graph, or dequantises one graph's output,
 *                           and takes the place of the copy into or out of the job buffer
 * @NEUTRON_STEP_UNSUPPORTED: the runner cannot run it
 */
enum neutron_step_kind {
	NEUTRON_STEP_GRAPH,
	NEUTRON_STEP_HOST,
	NEUTRON_STEP_CONVERSION,
	NEUTRON_STEP_UNSUPPORTED,
};

/**
 * struct neutron_step - one operator of a model. Later releases may append fields
 * @name: such as "SOFTMAX" or "aten::add.out"; as in the file, so possibly unprintable
 * @kind: where it runs
 * @graph: for %NEUTRON_STEP_GRAPH, its index among the graphs of &struct neutron_model_info
 * @reason: for %NEUTRON_STEP_UNSUPPORTED, why it cannot run; otherwise NULL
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
 * struct neutron_edge - a tensor on its way to one of its readers. Constants have no edges
 * @tensor: the tensor
 * @from: the step that writes it or, with %NEUTRON_EDGE_FROM_INPUT, the model's input that it is
 * @to: the step that reads it or, with %NEUTRON_EDGE_TO_OUTPUT, the model's output that it is
 * @flags: those two, or 0
 */
struct neutron_edge {
	const struct neutron_tensor *tensor;
	uint32_t from;
	uint32_t to;
	uint32_t flags;
};

/**
 * struct neutron_runner_info - what a runner takes, gives and does. Later releases may append fields
 * @container: the kind of file that the model came from
 * @method: the name of the method that runs
 * @target: that of its graphs, such as "imx95" or "virt"; "" if the model does not say
 * @input_count: of @inputs
 * @output_count: of @outputs
 * @step_count: of @steps
 * @graph_count: how many of the steps are Neutron graphs
 * @unsupported_count: how many of the steps cannot run
 * @inputs: in the model's order. The tensors of a bare payload are int8 vectors in the NPU's layout
 * @outputs: likewise
 * @steps: in the model's order
 * @edges: with %NEUTRON_RUNNER_EDGES, the data flow in the order of its readers; otherwise NULL
 * @edge_count: of @edges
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
 * neutron_runner_check() - find out, with no device, whether a model runs whole
 * @model: a model for any target
 * @options: optional
 * @info: optional; receives a description, to be freed with neutron_runner_info_free(), or NULL if
 *        the model cannot be described. A model that is refused may still have a description,
 *        whose steps then name every operator that cannot run. It does not depend on @model
 * @error: optional
 *
 * Return: 0; -ENOTSUP if an operator cannot run; -ENOEXEC if the method has no Neutron graph;
 * -ENOENT if there is no such method, or -ERANGE no such graph; -E2BIG if the model needs too much
 * memory; -EBADMSG or -EINVAL for a damaged model; -EINVAL for bad options; -ENOMEM.
 */
int neutron_runner_check(const struct neutron_model *model,
			 const struct neutron_runner_options *options,
			 struct neutron_runner_info **info, struct neutron_error *error);

/**
 * neutron_runner_info_free() - free a description that neutron_runner_check() gave
 * @info: may be NULL
 */
void neutron_runner_info_free(struct neutron_runner_info *info);

/**
 * neutron_runner_create() - load a model on a device
 * @device: the device, which may be closed afterwards
 * @model: the model, which may be freed afterwards
 * @options: optional
 * @runner: the result
 * @error: optional
 *
 * Return: 0, or an error of neutron_runner_check() or neutron_session_create().
 */
int neutron_runner_create(struct neutron_device *device, const struct neutron_model *model,
			  const struct neutron_runner_options *options,
			  struct neutron_runner **runner, struct neutron_error *error);

/**
 * neutron_runner_open() - open a model's file and a device, and load the one on the other
 * @path: a converted .tflite or .pte, or a bare payload
 * @device: a name, as for neutron_device_open(); NULL for the default device
 * @options: optional
 * @runner: the result
 * @error: optional
 *
 * Return: 0, or an error of neutron_model_open(), neutron_device_open() or neutron_runner_create().
 */
int neutron_runner_open(const char *path, const char *device,
			const struct neutron_runner_options *options,
			struct neutron_runner **runner, struct neutron_error *error);

/**
 * neutron_runner_free() - give a runner up. It stays loaded until its last inference is gone
 * @runner: may be NULL
 */
void neutron_runner_free(struct neutron_runner *runner);

/**
 * neutron_runner_get_info() - describe a runner
 * @runner: the runner
 *
 * Return: the description, which lasts as long as the runner or any of its inferences.
 */
const struct neutron_runner_info *neutron_runner_get_info(const struct neutron_runner *runner);

/**
 * DOC: Inferences
 *
 * An inference is one set of a runner's tensors. Set its inputs, run it, read its outputs, and use
 * it again; none of that allocates memory. The runner starts no thread: the host operators run
 * inside neutron_inference_submit() and neutron_inference_wait(), on the caller's thread. With two
 * inferences in flight, the CPU therefore works on one while the NPU works on the other. One thread
 * at a time may use an inference.
 *
 * An inference is in flight from neutron_inference_submit() until neutron_inference_wait() has
 * given its result. Meanwhile the functions that touch its tensors return -EBUSY.
 */
struct neutron_inference;

/**
 * struct neutron_inference_timings - where the latest run took its time. Later releases may append
 *                                    fields
 * @input_ns: setting the inputs, and converting tensors into job buffers
 * @submit_ns: submitting the graphs
 * @wait_ns: from each submission until the caller came back and the graph had ended, without
 *           @device_ns: other jobs, power-up, cache maintenance and waking up
 * @device_ns: the NPU's own time
 * @output_ns: converting tensors out of job buffers, and getting the outputs
 * @host_ns: the operators that run on the CPU
 * @step_ns: the time of each step of &struct neutron_runner_info. Where the runner has merged
 *           several operators, one of them has the time of all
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
 * neutron_inference_create() - make a set of tensors for a runner
 * @runner: the runner
 * @inference: the result
 * @error: optional
 *
 * Return: 0, -EBUSY if the runner's inference_count exist already, or -ENOMEM.
 */
int neutron_inference_create(struct neutron_runner *runner, struct neutron_inference **inference,
			     struct neutron_error *error);

/**
 * neutron_inference_free() - free an inference, after waiting for its graph if one is on the NPU
 * @inference: may be NULL
 */
void neutron_inference_free(struct neutron_inference *inference);

/**
 * neutron_inference_get_info() - describe an inference's runner
 * @inference: the inference
 *
 * Return: the same as neutron_runner_get_info().
 */
const struct neutron_runner_info *
neutron_inference_get_info(const struct neutron_inference *inference);

/**
 * neutron_inference_set_input() - copy or convert data into an input
 * @inference: the inference
 * @index: among the runner's inputs
 * @data: the tensor
 * @size: its bytes, which must be exact
 * @format: optional, as for neutron_job_set_input(). With it, an 8-bit input takes float32 values,
 *          and an NHWC input takes NCHW data
 * @error: optional
 *
 * An input keeps its value from run to run.
 *
 * Return: 0, -EINVAL for a wrong index, size or format, or -EBUSY.
 */
int neutron_inference_set_input(struct neutron_inference *inference, uint32_t index,
				const void *data, size_t size,
				const struct neutron_data_format *format,
				struct neutron_error *error);

/**
 * neutron_inference_set_image() - normalise an image into an input
 * @inference: the inference
 * @index: among the runner's inputs; one int8, uint8 or float32 image, either NHWC or NCHW
 * @image: of the input's height, width and channels
 * @quantization: NULL for the input's own; ignored for a float32 input
 * @error: optional
 *
 * For a picture of another size or a camera's frame, use neutron_inference_set_frame().
 *
 * Return: as neutron_inference_set_input().
 */
int neutron_inference_set_image(struct neutron_inference *inference, uint32_t index,
				const struct neutron_image *image,
				const struct neutron_quantization *quantization,
				struct neutron_error *error);

/**
 * neutron_inference_get_input_quantization() - find out which real values an input can hold
 * @inference: the inference
 * @index: among the runner's inputs
 * @quantization: the result: that of an 8-bit input, or that which a float32 input meets at once.
 *                Values beyond its range are clipped. The scale is 0 if there is none
 * @error: optional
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
 * @index: among the runner's outputs
 * @data: the result
 * @size: its bytes, which must be exact
 * @format: optional, as for neutron_inference_set_input()
 * @error: optional
 *
 * Return: as neutron_inference_set_input(), or -ENODATA unless the latest run computed a result.
 */
int neutron_inference_get_output(struct neutron_inference *inference, uint32_t index, void *data,
				 size_t size, const struct neutron_data_format *format,
				 struct neutron_error *error);

/**
 * neutron_inference_get_memory() - find an input's or an output's place, to use it with no copy
 * @inference: the inference
 * @direction: input or output
 * @index: among the runner's inputs or outputs
 * @data: the result: the tensor in the type and the dim order that the runner's description gives,
 *        aligned for that type. The address stays the same until the inference is freed. Leave the
 *        memory alone while the inference is in flight, and never write to an output
 * @size: its bytes; optional
 * @error: optional
 *
 * A tensor that a graph reads or writes as it is lies in that graph's job buffer. An input counts
 * as set once its place is known, so ask for the place first and fill it afterwards: what was set
 * before the first call may be lost. An output holds
 * a result after each run that succeeded.
 *
 * Return: 0, -EINVAL for a wrong index, -EBUSY, or -ENODATA for an output of a dry run.
 */
int neutron_inference_get_memory(struct neutron_inference *inference,
				 enum neutron_direction direction, uint32_t index, void **data,
				 size_t *size, struct neutron_error *error);

/**
 * neutron_inference_submit() - run the operators before the first graph, queue it, and return
 * @inference: the inference
 * @error: optional
 *
 * Return: 0; -EBUSY if it is in flight; -ENODATA if an input was never set; or an error of
 * neutron_job_submit() or of a host operator. After an error it is not in flight.
 */
int neutron_inference_submit(struct neutron_inference *inference, struct neutron_error *error);

/**
 * neutron_inference_wait() - carry an inference on to its end
 * @inference: an inference that was submitted
 * @timeout_ms: how long to wait for the NPU: 0 does only the work that needs no waiting, and
 *              %NEUTRON_WAIT_FOREVER relies on the runner's timeout. Signals do not end the wait
 * @error: optional
 *
 * Whenever a graph ends, this function runs the host operators after it and submits the next graph.
 *
 * Return: -EINPROGRESS if the inference is still in flight. Otherwise its result, as often as asked:
 * 0, an error of neutron_job_wait(), or that of a host operator, such as an index out of range. An
 * inference that failed can be submitted again.
 */
int neutron_inference_wait(struct neutron_inference *inference, int timeout_ms,
			   struct neutron_error *error);

/**
 * neutron_inference_run() - submit an inference and wait for its result
 * @inference: the inference
 * @error: optional
 *
 * Return: as neutron_inference_submit() and neutron_inference_wait().
 */
int neutron_inference_run(struct neutron_inference *inference, struct neutron_error *error);

/**
 * neutron_inference_get_fd() - get a descriptor for poll() or epoll
 * @inference: the inference
 * @error: optional
 *
 * The descriptor is readable when neutron_inference_wait() can make progress. Call that with a
 * timeout of 0, and poll again if it returns -EINPROGRESS, as it may for a model of several graphs.
 * The descriptor belongs to the inference: do not read or close it.
 *
 * Return: the descriptor, the same for the inference's whole life, or a negative errno.
 */
int neutron_inference_get_fd(struct neutron_inference *inference, struct neutron_error *error);

/**
 * neutron_inference_get_timings() - get the time that each stage of the latest run took
 * @inference: the inference
 *
 * Return: the timings, which the inference owns; all 0 without %NEUTRON_RUNNER_TIMINGS.
 */
const struct neutron_inference_timings *
neutron_inference_get_timings(const struct neutron_inference *inference);

/**
 * neutron_inference_get_profile() - decode the profile of one graph of the latest run
 * @inference: the inference
 * @step: the graph's index among the runner's steps
 * @records: the result
 * @capacity: of @records; may be 0
 * @error: optional
 *
 * Return: as neutron_job_get_profile(), or -EINVAL if the step is no graph.
 */
int neutron_inference_get_profile(struct neutron_inference *inference, uint32_t step,
				  struct neutron_profile_record *records, size_t capacity,
				  struct neutron_error *error);

#ifdef __cplusplus
}
#endif

#endif
