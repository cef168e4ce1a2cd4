/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_MODEL_H
#define NEUTRON_MODEL_H

#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>
#include <neutron/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Models
 *
 * A model is a parsed file. It needs no device and never changes, so threads may share it. The
 * structures that describe it belong to the library and last until neutron_model_free(); later
 * releases may append fields to them. Strings come from the file and may hold any bytes.
 */
struct neutron_model;

/**
 * struct neutron_blob - a range of bytes
 * @data: the first byte
 * @size: how many there are
 */
struct neutron_blob {
	const uint8_t *data;
	size_t size;
};

/**
 * enum neutron_container - what holds a model's graphs
 * @NEUTRON_CONTAINER_TFLITE: a .tflite file
 * @NEUTRON_CONTAINER_PTE: an ExecuTorch program
 * @NEUTRON_CONTAINER_PAYLOAD: the data of one NeutronBackend delegate
 * @NEUTRON_CONTAINER_BLOBS: nothing; see neutron_model_from_blobs()
 */
enum neutron_container {
	NEUTRON_CONTAINER_TFLITE,
	NEUTRON_CONTAINER_PTE,
	NEUTRON_CONTAINER_PAYLOAD,
	NEUTRON_CONTAINER_BLOBS,
};

/**
 * enum neutron_payload_variant - the header of a NeutronBackend payload
 * @NEUTRON_PAYLOAD_AUTO: as an option, tell from the bytes; in a graph, there is no payload
 * @NEUTRON_PAYLOAD_A: counts and formats
 * @NEUTRON_PAYLOAD_B: adds the argument count and the maps. It equals C with version 0
 * @NEUTRON_PAYLOAD_C: adds a version byte
 */
enum neutron_payload_variant {
	NEUTRON_PAYLOAD_AUTO,
	NEUTRON_PAYLOAD_A,
	NEUTRON_PAYLOAD_B,
	NEUTRON_PAYLOAD_C,
};

/**
 * enum neutron_microcode_layout - the header of a graph's microcode
 * @NEUTRON_MICROCODE_LEGACY: early converters, with no kernels blob
 * @NEUTRON_MICROCODE_V0: before converter 2.2.1
 * @NEUTRON_MICROCODE_V1: since then, and the virt target
 */
enum neutron_microcode_layout {
	NEUTRON_MICROCODE_LEGACY,
	NEUTRON_MICROCODE_V0,
	NEUTRON_MICROCODE_V1,
};

/**
 * struct neutron_graph - a part of a model that the NPU runs as one job
 * @method: index of the method that calls it
 * @position: index of that call among the method's operators
 * @target: such as "imx95" or "virt"; "" if the model does not say
 * @layout: of the microcode header
 * @build_hash: identifies the converter's build
 * @variant: of the payload
 * @payload: the whole payload; empty in a .tflite
 * @microcode: the instructions, with their header
 * @weights: the constants
 * @kernels: code for the NPU's controller
 * @scratch_bytes: working memory
 * @profile_bytes: room for profile records
 * @debug_bytes: room for debug output
 * @input_argument_count: inputs of the call, which the NPU need not all use
 * @input_count: inputs of the NPU
 * @output_count: outputs of the NPU, and of the call
 * @inputs: in the NPU's order
 * @outputs: in the NPU's order
 */
struct neutron_graph {
	uint32_t method;
	uint32_t position;
	const char *target;
	enum neutron_microcode_layout layout;
	uint32_t build_hash;
	enum neutron_payload_variant variant;
	struct neutron_blob payload;
	struct neutron_blob microcode;
	struct neutron_blob weights;
	struct neutron_blob kernels;
	size_t scratch_bytes;
	size_t profile_bytes;
	size_t debug_bytes;
	uint32_t input_argument_count;
	uint32_t input_count;
	uint32_t output_count;
	const struct neutron_tensor *const *inputs;
	const struct neutron_tensor *const *outputs;
};

/**
 * struct neutron_operator - one step of a method
 * @name: such as "SOFTMAX", "aten::add.out", a custom code or a delegate's id
 * @graph: what the NPU runs for it, or NULL if it stays on the host
 * @input_count: of @inputs
 * @output_count: of @outputs
 * @inputs: ids of the tensors that it reads, constants included but not a graph's blobs
 * @outputs: ids of the tensors that it writes
 */
struct neutron_operator {
	const char *name;
	const struct neutron_graph *graph;
	uint32_t input_count;
	uint32_t output_count;
	const int32_t *inputs;
	const int32_t *outputs;
};

/**
 * struct neutron_method - an entry point: a .pte's method, or a .tflite's main subgraph or signature
 * @name: such as "forward" or "main"
 * @input_count: of @inputs
 * @output_count: of @outputs
 * @operator_count: of @operators
 * @inputs: in argument order. A value that is no tensor has an unknown type and no bytes
 * @outputs: likewise
 * @operators: in execution order
 * @signature: the key of a .tflite's signature, such as "serving_default"; otherwise ""
 *
 * The first method of a .tflite is its main subgraph, and has that subgraph's name. Each further
 * signature is a method whose name is its key.
 */
struct neutron_method {
	const char *name;
	uint32_t input_count;
	uint32_t output_count;
	uint32_t operator_count;
	const struct neutron_tensor *const *inputs;
	const struct neutron_tensor *const *outputs;
	const struct neutron_operator *const *operators;
	const char *signature;
};

/**
 * struct neutron_model_info - what a model holds
 * @container: its kind
 * @file: all of its bytes; empty for bare blobs
 * @converter_version: such as "3.0.1"; "" if unknown
 * @target: that of the first graph; "" if there is none or it does not say
 * @host_operator_count: operators of all methods that are no graph
 * @method_count: of @methods; a bare payload or bare blobs have one
 * @graph_count: of @graphs; 0 for a model that was not converted
 * @methods: in the file's order
 * @graphs: method by method, in execution order
 */
struct neutron_model_info {
	enum neutron_container container;
	struct neutron_blob file;
	const char *converter_version;
	const char *target;
	uint32_t host_operator_count;
	uint32_t method_count;
	uint32_t graph_count;
	const struct neutron_method *const *methods;
	const struct neutron_graph *const *graphs;
};

/**
 * struct neutron_model_options - what a model's bytes may not say; zero means the default
 * @size: sizeof(struct neutron_model_options)
 * @target: for graphs that name none
 * @variant: of the payloads, for when the bytes fit both A and B
 * @argument_count: for a bare payload, the inputs and outputs of its DelegateCall together
 */
struct neutron_model_options {
	size_t size;
	const char *target;
	enum neutron_payload_variant variant;
	uint32_t argument_count;
};

/**
 * neutron_model_open() - read and parse a .tflite, a .pte or a bare payload
 * @path: a regular file
 * @options: optional
 * @model: the result
 * @error: optional
 *
 * The whole file is copied into memory, so it may be overwritten or removed afterwards. A model
 * without graphs opens too; see neutron_model_check_converted().
 *
 * Return: 0; -EBADMSG for a damaged or foreign file; -E2BIG past a limit; -ENOTSUP for an unknown
 * version; -ENOTUNIQ if @options must name the payload variant; -EBUSY if the file changed while
 * it was being read; or the error of open().
 */
int neutron_model_open(const char *path, const struct neutron_model_options *options,
		       struct neutron_model **model, struct neutron_error *error);

/**
 * neutron_model_from_memory() - parse a model in place
 * @data: of any alignment; it must stay unchanged until neutron_model_free()
 * @size: its bytes
 * @options: optional
 * @model: the result
 * @error: optional
 *
 * Return: as neutron_model_open().
 */
int neutron_model_from_memory(const void *data, size_t size,
			      const struct neutron_model_options *options,
			      struct neutron_model **model, struct neutron_error *error);

/* As the size of a bare blob: trust the microcode's header. */
#define NEUTRON_SIZE_FROM_HEADER SIZE_MAX

/**
 * neutron_model_from_blobs() - make a model of one graph from the operands of a NeutronGraph node
 * @microcode: its size, like the others, may be %NEUTRON_SIZE_FROM_HEADER
 * @weights: the constants
 * @kernels: may be empty
 * @options: optional
 * @model: the result. The blobs' bytes must stay unchanged until neutron_model_free()
 * @error: optional
 *
 * Return: as neutron_model_open().
 */
int neutron_model_from_blobs(struct neutron_blob microcode, struct neutron_blob weights,
			     struct neutron_blob kernels,
			     const struct neutron_model_options *options,
			     struct neutron_model **model, struct neutron_error *error);

/**
 * neutron_model_free() - free a model. Sessions made from it carry on
 * @model: may be NULL
 */
void neutron_model_free(struct neutron_model *model);

/**
 * neutron_model_get_info() - describe a model
 * @model: the model
 *
 * Return: the description, never NULL.
 */
const struct neutron_model_info *neutron_model_get_info(const struct neutron_model *model);

/**
 * neutron_model_find_method() - find a method of a .pte, or a signature of a .tflite
 * @model: the model
 * @name: the signature or the method's name. NULL asks for the usual method, which is "forward" if
 *        that has a Neutron graph, and otherwise the first that has one
 * @error: optional; lists the names that the model has
 *
 * Return: an index among the methods of &struct neutron_model_info; -ENOENT if there is no such
 * method; -EBADMSG if the model has none at all.
 */
int neutron_model_find_method(const struct neutron_model *model, const char *name,
			      struct neutron_error *error);

/**
 * neutron_model_check_converted() - check that a model has something for the NPU
 * @model: the model
 * @error: optional; says how to convert it, or that it is another vendor's or is not quantised
 *
 * Return: 0 if it has a graph, or -ENOEXEC.
 */
int neutron_model_check_converted(const struct neutron_model *model, struct neutron_error *error);

#ifdef __cplusplus
}
#endif

#endif
