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
 *
 * A converted model has one or more graphs, which are the parts that the NPU runs. Each graph has
 * three blobs: its microcode, its weights and its kernels. A .pte file packs the three into a
 * payload, behind a short header.
 */
struct neutron_model;

/**
 * struct neutron_blob - a range of bytes
 * @data: the first byte
 * @size: the number of bytes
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
 * @NEUTRON_CONTAINER_BLOBS: no file, as the model came from neutron_model_from_blobs()
 */
enum neutron_container {
	NEUTRON_CONTAINER_TFLITE,
	NEUTRON_CONTAINER_PTE,
	NEUTRON_CONTAINER_PAYLOAD,
	NEUTRON_CONTAINER_BLOBS,
};

/**
 * enum neutron_payload_variant - the header of a NeutronBackend payload
 * @NEUTRON_PAYLOAD_AUTO: in the options, this lets the library recognise the header. In a graph,
 *                        it means that the graph has no payload
 * @NEUTRON_PAYLOAD_A: the oldest header, with the number and the layout of the tensors
 * @NEUTRON_PAYLOAD_B: adds the number of arguments, and the argument that each tensor belongs to
 * @NEUTRON_PAYLOAD_C: adds a version byte. With version 0, its bytes are those of variant B
 */
enum neutron_payload_variant {
	NEUTRON_PAYLOAD_AUTO,
	NEUTRON_PAYLOAD_A,
	NEUTRON_PAYLOAD_B,
	NEUTRON_PAYLOAD_C,
};

/**
 * enum neutron_microcode_layout - the header of a graph's microcode
 * @NEUTRON_MICROCODE_LEGACY: from NXP's early converters, which wrote no kernels blob
 * @NEUTRON_MICROCODE_V0: from NXP's converters before 2.2.1
 * @NEUTRON_MICROCODE_V1: from NXP's converter 2.2.1 or later, or from this project's compiler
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
 * @target: the NPU that it was built for, such as "imx95" or "virt"; "" if the model does not say
 * @layout: the layout of the microcode's header
 * @build_hash: identifies the converter's build
 * @variant: the kind of header that the payload has
 * @payload: the whole payload; empty in a .tflite
 * @microcode: the instructions, with their header
 * @weights: the constants
 * @kernels: code for the NPU's controller
 * @scratch_bytes: the size of the working memory that a job needs
 * @profile_bytes: the size of the area for profile records
 * @debug_bytes: the size of the area for debug output
 * @input_argument_count: the number of inputs that the call passes. The NPU may ignore some
 * @input_count: the number of inputs that the NPU reads
 * @output_count: the number of outputs, which is the same for the NPU and the call
 * @inputs: the inputs, in the NPU's order
 * @outputs: the outputs, in the NPU's order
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
 * @name: its kind, such as "SOFTMAX", "aten::add.out", a custom code or a delegate's id
 * @graph: what the NPU runs for it, or NULL if it stays on the host
 * @input_count: the number of entries in @inputs
 * @output_count: the number of entries in @outputs
 * @inputs: ids of the tensors that it reads, which include constants but not a graph's blobs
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
 * struct neutron_method - an entry point: a .pte's method, or a .tflite's subgraph or signature
 * @name: its name, such as "forward" or "main"
 * @input_count: the number of entries in @inputs
 * @output_count: the number of entries in @outputs
 * @operator_count: the number of entries in @operators
 * @inputs: its inputs, in order. An input that is not a tensor has an unknown type and no bytes
 * @outputs: its outputs, described in the same way
 * @operators: its steps, in the order in which they run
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
 * @container: the kind of file
 * @file: all of the file's bytes; empty for bare blobs
 * @converter_version: the version of the converter that made it, such as "3.0.1"; "" if unknown
 * @target: the target of the first graph; "" if there is none or it does not say
 * @host_operator_count: how many operators of all its methods stay on the CPU
 * @method_count: the number of entries in @methods, which is 1 for a bare payload or bare blobs
 * @graph_count: the number of entries in @graphs, which is 0 if the model was not converted
 * @methods: the entry points, in the file's order
 * @graphs: the graphs of each method in turn, in the order in which they run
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
 * struct neutron_model_options - facts that a model's own bytes may leave open
 * @size: set this to sizeof(struct neutron_model_options)
 * @target: the target to assume for graphs that name none
 * @variant: the payloads' kind of header, which is needed if the bytes fit both A and B
 * @argument_count: for a bare payload, how many inputs and outputs its DelegateCall has in all
 *
 * Every field but @size may be zero, which selects its default.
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
 * @options: the options, or NULL for the defaults
 * @model: receives the model
 * @error: receives the message if the call fails; may be NULL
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
 * @data: the file's bytes, at any alignment. They must stay unchanged until neutron_model_free()
 * @size: the number of bytes
 * @options: the options, or NULL for the defaults
 * @model: receives the model
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: as neutron_model_open().
 */
int neutron_model_from_memory(const void *data, size_t size,
			      const struct neutron_model_options *options,
			      struct neutron_model **model, struct neutron_error *error);

/* Give this as the size of a blob to take the size from the microcode's header, unchecked. */
#define NEUTRON_SIZE_FROM_HEADER SIZE_MAX

/**
 * neutron_model_from_blobs() - make a model of one graph from the operands of a NeutronGraph node
 * @microcode: the instructions. The size of any of the blobs may be %NEUTRON_SIZE_FROM_HEADER
 * @weights: the constants
 * @kernels: code for the NPU's controller, which may be empty
 * @options: the options, or NULL for the defaults
 * @model: receives the model. The blobs' bytes must stay unchanged until neutron_model_free()
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: as neutron_model_open().
 */
int neutron_model_from_blobs(struct neutron_blob microcode, struct neutron_blob weights,
			     struct neutron_blob kernels,
			     const struct neutron_model_options *options,
			     struct neutron_model **model, struct neutron_error *error);

/**
 * neutron_model_free() - free a model
 * @model: the model, or NULL
 *
 * Sessions that were made from it go on working.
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
 * @error: receives the reason why the model has no graph, and what to do about it; may be NULL
 *
 * Return: 0 if it has a graph, or -ENOEXEC.
 */
int neutron_model_check_converted(const struct neutron_model *model, struct neutron_error *error);

#ifdef __cplusplus
}
#endif

#endif
