/* SPDX-License-Identifier: MIT */
/*
 * The operator table. A row says how an operator is spelled in a .tflite, what its operands are,
 * how its shapes follow from them, and which operator of lib/ops computes it.
 */
#ifndef IR_OPERATORS_H
#define IR_OPERATORS_H

#include "ir/ir.h"
#include "ops/ops.h"

/* The kind of an operator that is only ever evaluated as a model loads. */
#define IR_FOLDED_ONLY OP_KIND_COUNT

enum ir_role {
	IR_ROLE_NONE = 0, /* the operator takes no such operand */
	IR_ROLE_DATA = 'd',
	IR_ROLE_OPTIONAL_DATA = 'o',
	IR_ROLE_FILTER = 'f',
	IR_ROLE_BIAS = 'b', /* optional */
	IR_ROLE_PARAMETER = 'p', /* constant integers, which become the operator's parameters */
	IR_ROLE_INDEX = 'i', /* a parameter if it is constant, and data otherwise */
	IR_ROLE_SHAPE = 's', /* optional; unless it is constant, the output's shape is trusted */
};

/* The width of a field that is a vector, and becomes the options' list. */
#define IR_OPTION_LIST 0xff

/* A field of an options table in a .tflite; its place in the row is its id. */
struct ir_option_field {
	uint8_t width; /* in the file; 0 for a field that the IR lacks */
	uint8_t member; /* offset of a 32-bit member of struct ir_options */
};

struct resolution;

struct ir_operator {
	const char *name;
	const char *roles; /* an enum ir_role for each input; "d*" is any number of data inputs */
	int (*rule)(struct resolution *r); /* NULL for an opaque operator and a Neutron graph */
	enum op_kind kind;

	int32_t builtin_code;
	uint8_t version; /* one that has int8 */
	uint8_t options_type;
	struct ir_option_field options[7];
};

const struct ir_operator *ir_operator(enum ir_op op);
enum ir_role ir_operand_role(const struct ir_node *node, uint32_t input);

static inline bool ir_is_parameter(const struct ir_tensor *tensor)
{
	return tensor->data && !tensor->reason &&
	       (tensor->type == NEUTRON_TYPE_INT32 || tensor->type == NEUTRON_TYPE_INT64 ||
		tensor->type == NEUTRON_TYPE_INT16);
}

#endif
