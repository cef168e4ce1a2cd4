/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_TFLITE_H
#define FORMAT_TFLITE_H

#include "format/flatbuffer.h"
#include "format/shape.h"

#define TFLITE_IDENTIFIER "TFL3"
#define TFLITE_SCHEMA_VERSION 3

/* Field ids. */
enum {
	TFLITE_MODEL_VERSION,
	TFLITE_MODEL_OPERATOR_CODES,
	TFLITE_MODEL_SUBGRAPHS,
	TFLITE_MODEL_DESCRIPTION,
	TFLITE_MODEL_BUFFERS,
	TFLITE_MODEL_METADATA_BUFFER,
	TFLITE_MODEL_METADATA,
	TFLITE_MODEL_SIGNATURE_DEFS,
};

enum {
	TFLITE_OPCODE_DEPRECATED_BUILTIN_CODE,
	TFLITE_OPCODE_CUSTOM_CODE,
	TFLITE_OPCODE_VERSION,
	TFLITE_OPCODE_BUILTIN_CODE,
};

enum {
	TFLITE_SUBGRAPH_TENSORS,
	TFLITE_SUBGRAPH_INPUTS,
	TFLITE_SUBGRAPH_OUTPUTS,
	TFLITE_SUBGRAPH_OPERATORS,
	TFLITE_SUBGRAPH_NAME,
};

enum {
	TFLITE_TENSOR_SHAPE,
	TFLITE_TENSOR_TYPE,
	TFLITE_TENSOR_BUFFER,
	TFLITE_TENSOR_NAME,
	TFLITE_TENSOR_QUANTIZATION,
	TFLITE_TENSOR_IS_VARIABLE,
	TFLITE_TENSOR_SPARSITY,
	TFLITE_TENSOR_SHAPE_SIGNATURE,
	TFLITE_TENSOR_HAS_RANK,
	TFLITE_TENSOR_VARIANT_TENSORS,
	TFLITE_TENSOR_EXTERNAL_BUFFER,
};

enum {
	TFLITE_QUANTIZATION_MIN,
	TFLITE_QUANTIZATION_MAX,
	TFLITE_QUANTIZATION_SCALE,
	TFLITE_QUANTIZATION_ZERO_POINT,
	TFLITE_QUANTIZATION_DETAILS_TYPE,
	TFLITE_QUANTIZATION_DETAILS,
	TFLITE_QUANTIZATION_DIMENSION,
};

enum {
	TFLITE_OPERATOR_OPCODE_INDEX,
	TFLITE_OPERATOR_INPUTS,
	TFLITE_OPERATOR_OUTPUTS,
	TFLITE_OPERATOR_OPTIONS_TYPE,
	TFLITE_OPERATOR_OPTIONS,
	TFLITE_OPERATOR_CUSTOM_OPTIONS,
	TFLITE_OPERATOR_CUSTOM_OPTIONS_FORMAT,
	TFLITE_OPERATOR_MUTATING_VARIABLE_INPUTS,
	TFLITE_OPERATOR_INTERMEDIATES,
};

enum {
	TFLITE_BUFFER_DATA,
	TFLITE_BUFFER_OFFSET,
	TFLITE_BUFFER_SIZE
};
enum {
	TFLITE_METADATA_NAME,
	TFLITE_METADATA_BUFFER
};

enum {
	TFLITE_SIGNATURE_INPUTS,
	TFLITE_SIGNATURE_OUTPUTS,
	TFLITE_SIGNATURE_KEY,
	TFLITE_SIGNATURE_DEPRECATED_TAG,
	TFLITE_SIGNATURE_SUBGRAPH,
};

#define TFLITE_BUILTIN_CUSTOM 32
#define TFLITE_OMITTED_TENSOR (-1)
#define TFLITE_NEUTRON_GRAPH "NeutronGraph"

struct tflite_tensor {
	struct fb_table table;
	const char *name;
	enum neutron_type type;
	struct shape shape;
	size_t bytes;
	uint32_t buffer;
	struct neutron_blob data; /* empty unless constant; its size is not compared with bytes */
	struct fb_vector scales; /* f32 */
	struct fb_vector zero_points; /* i64 */
	int32_t quantized_dimension;
};

struct tflite_operator {
	struct fb_table table;
	int32_t builtin_code;
	int32_t version;
	const char *custom_code;
	struct fb_vector inputs; /* i32: a valid tensor index or TFLITE_OMITTED_TENSOR */
	struct fb_vector outputs; /* likewise */
	uint8_t options_type;
	struct fb_table options;
	struct neutron_blob custom_options;
};

/* An entry point: the main subgraph, or one that a signature names. */
struct tflite_method {
	const char *signature; /* "" for a main subgraph that has none */
	uint32_t subgraph;
	uint32_t first; /* the first method that has this subgraph */
};

/* A file and one of its subgraphs, with every index checked. It points into the file. */
struct tflite_model {
	struct fb_reader reader;
	struct fb_table root;
	uint32_t subgraph_count;
	const char *description;
	uint32_t method_count;
	struct tflite_method *methods; /* the first is the main subgraph */
	/* Of all the subgraphs that were read, which the limits apply to. */
	struct {
		uint64_t tensors, operators, operands, name_bytes;
	} total;

	uint32_t subgraph_index;
	struct fb_table subgraph;
	const char *name;
	struct fb_vector inputs; /* i32: a valid tensor index */
	struct fb_vector outputs; /* likewise */
	uint32_t tensor_count;
	struct tflite_tensor *tensors;
	uint32_t operator_count;
	struct tflite_operator *operators;
};

/* Read a file and its main subgraph. */
int tflite_read(struct neutron_blob file, struct tflite_model **model, struct neutron_error *error);
/* Read subgraph @index in place of the present one, which must not be used after a failure. */
int tflite_read_subgraph(struct tflite_model *model, uint32_t index, struct neutron_error *error);
/* Go back to the main subgraph, for another pass over them all. */
int tflite_rewind(struct tflite_model *model, struct neutron_error *error);
void tflite_free(struct tflite_model *model);

/* The data of buffer @index, whether it lies inside the FlatBuffer or after it. */
int tflite_buffer(const struct tflite_model *model, uint32_t index, struct neutron_blob *data,
		  struct neutron_error *error);

/* The schema's TensorType, or -1 for NEUTRON_TYPE_UNKNOWN. */
int tflite_type_code(enum neutron_type type);

/* "CONV_2D" and so on, or NULL for a code that is newer than this library. */
const char *tflite_builtin_name(int32_t builtin_code);

/* The builtin's name, the custom code, or "UNKNOWN". */
const char *tflite_operator_name(const struct tflite_operator *op);

bool tflite_is_neutron_graph(const struct tflite_operator *op);

/* -ENOEXEC, saying what it is, for another vendor's model. */
int tflite_refuse_foreign(const struct tflite_model *model, struct neutron_error *error);

/* -ENOEXEC, saying what it is, if the present subgraph computes nothing in 8 bits. */
int tflite_refuse_types(const struct tflite_model *model, struct neutron_error *error);

#endif
