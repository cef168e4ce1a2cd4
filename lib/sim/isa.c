// SPDX-License-Identifier: MIT
/* The table of instructions, and their translation to and from operators. */
#include "ops/classes.h"
#include "ops/simd/fast.h"
#include "sim/decode.h"

struct definition {
	const char *name;
	enum op_kind kind;
	const struct op_class *class;
	uint32_t min_inputs, max_inputs;
	size_t parameter_bytes;
};

#define AS(opcode, kind, class, ...) [ISA_##opcode] = { #opcode, OP_##kind, &class, __VA_ARGS__ }
#define OP(opcode, ...) AS(opcode, opcode, __VA_ARGS__)
#define SIZE_OF(member) sizeof(((union isa_parameters *)NULL)->member)

static const struct definition definitions[] = {
	OP(CONV_2D, conv_class, 2, 4, SIZE_OF(window)),
	OP(DEPTHWISE_CONV_2D, conv_class, 2, 4, SIZE_OF(window)),
	OP(TRANSPOSE_CONV, conv_class, 2, 4, SIZE_OF(window)),
	OP(FULLY_CONNECTED, conv_class, 2, 4, SIZE_OF(fully_connected)),
	OP(BATCH_MATMUL, matmul_class, 2, 2, SIZE_OF(matmul)),

	OP(AVERAGE_POOL_2D, pool_class, 1, 1, SIZE_OF(window)),
	OP(MAX_POOL_2D, pool_class, 1, 1, SIZE_OF(window)),
	OP(MEAN, reduce_class, 1, 1, SIZE_OF(reduce)),
	OP(SUM, reduce_class, 1, 1, SIZE_OF(reduce)),
	OP(REDUCE_MAX, reduce_class, 1, 1, SIZE_OF(reduce)),
	OP(REDUCE_MIN, reduce_class, 1, 1, SIZE_OF(reduce)),
	OP(SOFTMAX, softmax_class, 1, 1, SIZE_OF(softmax)),

	OP(ADD, binary_class, 2, 2, SIZE_OF(binary)),
	OP(SUB, binary_class, 2, 2, SIZE_OF(binary)),
	OP(MUL, binary_class, 2, 2, SIZE_OF(binary)),
	OP(MAXIMUM, binary_class, 2, 2, 0),
	OP(MINIMUM, binary_class, 2, 2, 0),
	OP(PRELU, binary_class, 2, 2, 0),
	OP(SQUARED_DIFFERENCE, binary_class, 2, 2, 0),

	OP(ABS, unary_class, 1, 1, 0),
	OP(EXP, unary_class, 1, 1, 0),
	OP(GELU, unary_class, 1, 1, SIZE_OF(gelu)),
	OP(HARD_SWISH, unary_class, 1, 1, 0),
	OP(LEAKY_RELU, unary_class, 1, 1, SIZE_OF(leaky_relu)),
	OP(LOG, unary_class, 1, 1, 0),
	OP(LOGISTIC, unary_class, 1, 1, 0),
	OP(RELU, unary_class, 1, 1, 0),
	OP(RELU6, unary_class, 1, 1, 0),
	OP(RELU_0_TO_1, unary_class, 1, 1, 0),
	OP(RELU_N1_TO_1, unary_class, 1, 1, 0),
	OP(RSQRT, unary_class, 1, 1, 0),
	OP(TANH, unary_class, 1, 1, 0),
	OP(TABLE, table_class, 2, 2, 0),
	OP(QUANTIZE, quantize_class, 1, 1, 0),
	OP(DEQUANTIZE, dequantize_class, 1, 1, 0),

	OP(CONCATENATION, join_class, 1, ISA_MAX_OPERANDS, SIZE_OF(axis)),
	OP(PACK, join_class, 1, ISA_MAX_OPERANDS, SIZE_OF(axis)),
	OP(SPLIT, split_class, 1, 1, SIZE_OF(axis)),
	OP(UNPACK, split_class, 1, 1, SIZE_OF(axis)),
	OP(PAD, pad_class, 1, 1, SIZE_OF(pad)),
	AS(PADV2, PAD, pad_class, 2, 2, SIZE_OF(pad)),
	OP(MIRROR_PAD, mirror_pad_class, 1, 1, SIZE_OF(mirror_pad)),
	OP(RESHAPE, reshape_class, 1, 1, 0),
	OP(SLICE, slice_class, 1, 1, SIZE_OF(slice)),
	AS(STRIDED_SLICE, SLICE, slice_class, 1, 1, SIZE_OF(slice)),
	OP(TRANSPOSE, transpose_class, 1, 1, SIZE_OF(transpose)),
	OP(DEPTH_TO_SPACE, depth_class, 1, 1, 0),
	OP(SPACE_TO_DEPTH, depth_class, 1, 1, 0),
	OP(RESIZE_BILINEAR, resize_bilinear_class, 1, 1, SIZE_OF(resize)),
	OP(RESIZE_NEAREST_NEIGHBOR, resize_nearest_class, 1, 1, SIZE_OF(resize)),
};

static const enum neutron_type types[] = {
	[ISA_BOOL] = NEUTRON_TYPE_BOOL,	      [ISA_INT8] = NEUTRON_TYPE_INT8,
	[ISA_UINT8] = NEUTRON_TYPE_UINT8,     [ISA_INT16] = NEUTRON_TYPE_INT16,
	[ISA_FLOAT16] = NEUTRON_TYPE_FLOAT16, [ISA_INT32] = NEUTRON_TYPE_INT32,
	[ISA_FLOAT32] = NEUTRON_TYPE_FLOAT32, [ISA_INT64] = NEUTRON_TYPE_INT64,
	[ISA_FLOAT64] = NEUTRON_TYPE_FLOAT64,
};

/* Except for slices and MIRROR_PAD, an instruction's parameters are the start of its operator's. */
_Static_assert(sizeof(struct isa_window) == sizeof(struct op_window), "one layout");

struct decoded {
	struct op op;
	struct op_tensor inputs[ISA_MAX_OPERANDS], outputs[ISA_MAX_OPERANDS];
};

const char *isa_opcode_name(uint32_t opcode)
{
	return opcode < ARRAY_SIZE(definitions) ? definitions[opcode].name : NULL;
}

size_t isa_parameter_bytes(uint32_t opcode)
{
	return definitions[opcode].parameter_bytes;
}

size_t isa_type_size(uint32_t type)
{
	return type < ARRAY_SIZE(types) ? neutron_type_size(types[type]) : 0;
}

size_t isa_operand_bytes(const struct isa_operand *operand)
{
	size_t bytes = isa_type_size(operand->type);

	for (uint32_t axis = 0; axis < operand->rank; axis++)
		bytes *= operand->shape[axis];
	return bytes;
}

static bool has_filter_scales(const struct isa_instruction *instruction)
{
	return definitions[instruction->opcode].class == &conv_class &&
	       isa_has_input(instruction, ISA_FILTER_SCALES);
}

static void decode_operands(const struct isa_operand *operands, uint32_t count,
			    struct op_tensor *tensors)
{
	for (uint32_t i = 0; i < count; i++) {
		tensors[i] = (struct op_tensor){ 0 };
		if (operands[i].space == ISA_ABSENT)
			continue;
		tensors[i].type = types[operands[i].type];
		tensors[i].rank = operands[i].rank;
		tensors[i].scale = operands[i].scale;
		tensors[i].zero_point = operands[i].zero_point;
		memcpy(tensors[i].shape, operands[i].shape, sizeof(operands[i].shape));
	}
}

static void decode_parameters(const struct isa_instruction *instruction, struct op *op)
{
	const union isa_parameters *from = &instruction->parameters;
	union op_parameters *to = &op->parameters;

	if (op->kind == OP_SLICE) {
		for (uint32_t axis = 0; axis < ISA_MAX_RANK; axis++) {
			to->slice.begin[axis] = from->slice.begin[axis];
			to->slice.size[axis] = from->slice.size[axis];
			to->slice.stride[axis] =
				instruction->opcode == ISA_SLICE ? 1 : from->slice.stride[axis];
		}
		return;
	}
	memcpy(to, from, isa_parameter_bytes(instruction->opcode));
	if (op->kind == OP_MIRROR_PAD)
		to->pad.symmetric = from->mirror_pad.symmetric;
}

/* For well-formed operands. The filter's scales get no address. Returns the operator's class. */
static const struct op_class *decode(const struct isa_instruction *instruction,
				     struct decoded *decoded)
{
	const struct definition *definition = &definitions[instruction->opcode];
	struct op *op = &decoded->op;

	*op = (struct op){
		.kind = definition->kind,
		.input_count = instruction->input_count,
		.output_count = instruction->output_count,
		.inputs = decoded->inputs,
		.outputs = decoded->outputs,
	};
	decode_parameters(instruction, op);
	decode_operands(instruction->inputs, op->input_count, decoded->inputs);
	decode_operands(instruction->outputs, op->output_count, decoded->outputs);

	if (definition->class == &conv_class)
		op->input_count = MIN(op->input_count, ISA_FILTER_SCALES);
	if (has_filter_scales(instruction))
		decoded->inputs[OP_FILTER].channels = (struct op_channels){
			.count = op_elements(&decoded->inputs[ISA_FILTER_SCALES]),
			.axis = op->kind == OP_DEPTHWISE_CONV_2D ? 3 : 0,
		};
	return definition->class;
}

static int check_operand(const struct isa_operand *operand, struct neutron_error *error)
{
	uint64_t bytes = isa_type_size(operand->type);

	if (!bytes)
		return failure(error, -ENOTSUP, "tensor type %u is not supported", operand->type);
	if (operand->rank > ISA_MAX_RANK)
		return failure(error, -ENOTSUP, "a tensor has %u axes, and the limit is %u",
			       operand->rank, ISA_MAX_RANK);

	for (uint32_t axis = 0; axis < operand->rank; axis++) {
		bytes *= operand->shape[axis];
		if (!bytes)
			return failure(error, -ENOTSUP, "a tensor is empty");
		if (bytes > ISA_MAX_OPERAND_BYTES)
			return failure(error, -ENOTSUP, "a tensor is larger than %u MiB",
				       ISA_MAX_OPERAND_BYTES >> 20);
	}
	return 0;
}

static int check_operands(const struct isa_operand *operands, uint32_t count, uint32_t required,
			  struct neutron_error *error)
{
	for (uint32_t i = 0; i < count; i++) {
		int ret = 0;

		if (operands[i].space != ISA_ABSENT)
			ret = check_operand(&operands[i], error);
		else if (i < required)
			ret = failure(error, -EINVAL, "a required operand is absent");
		if (ret)
			return ret;
	}
	return 0;
}

static int check_counts(uint32_t inputs, uint32_t outputs, struct neutron_error *error)
{
	if (inputs > ISA_MAX_OPERANDS || outputs > ISA_MAX_OPERANDS)
		return failure(error, -ENOTSUP, "it has more than %u inputs or outputs",
			       ISA_MAX_OPERANDS);
	return 0;
}

int isa_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	uint32_t inputs = instruction->input_count, outputs = instruction->output_count;
	const struct definition *definition;
	struct decoded decoded;
	int ret;

	if (!isa_opcode_name(instruction->opcode))
		return failure(error, -ENOTSUP, "operator %u is not in the instruction set",
			       instruction->opcode);
	ret = check_counts(inputs, outputs, error);
	if (ret)
		return ret;

	definition = &definitions[instruction->opcode];
	if (inputs < definition->min_inputs || inputs > definition->max_inputs || !outputs ||
	    (outputs > 1 && definition->class != &split_class))
		return failure(error, -EINVAL, "it cannot have %u inputs and %u outputs", inputs,
			       outputs);

	ret = check_operands(instruction->inputs, inputs, definition->min_inputs, error);
	if (!ret)
		ret = check_operands(instruction->outputs, outputs, outputs, error);
	if (ret)
		return ret;
	if (has_filter_scales(instruction) &&
	    instruction->inputs[ISA_FILTER_SCALES].type != ISA_FLOAT32)
		return failure(error, -EINVAL, "the filter's scales must be float32");
	return op_class_check(decode(instruction, &decoded), &decoded.op, error);
}

uint64_t isa_work(const struct isa_instruction *instruction)
{
	struct decoded decoded;

	return op_class_work(decode(instruction, &decoded), &decoded.op);
}

static uint8_t *reserve(struct workspace *workspace, const struct op_prepared *prepared)
{
	return workspace_reserve(workspace,
				 MAX((uint64_t)prepared->state_bytes + prepared->scratch_bytes, 1));
}

int isa_run(const struct isa_instruction *instruction, const struct isa_machine *machine,
	    struct neutron_error *error)
{
	struct op_buffers buffers = { machine->inputs, machine->outputs, NULL, machine->cancel };
	struct decoded decoded;
	const struct op_class *class = decode(instruction, &decoded);
	struct op_prepared prepared;
	uint8_t *memory;

	if (has_filter_scales(instruction))
		decoded.inputs[OP_FILTER].channels.scales = machine->inputs[ISA_FILTER_SCALES];

	prepared = op_class_measure(class, &decoded.op, machine->fast);
	memory = reserve(machine->workspace, &prepared);
	if (!memory) {
		/* The plain loops give the same result in less memory. */
		prepared = op_class_measure(class, &decoded.op, NULL);
		memory = reserve(machine->workspace, &prepared);
	}
	if (!memory)
		return out_of_memory(error);

	op_class_prepare(&prepared, memory);
	buffers.scratch = memory + prepared.state_bytes;
	return op_run(&prepared, &buffers, error);
}

static bool is_strided(const struct op *op)
{
	for (uint32_t axis = 0; op->input_count && axis < MIN(op->inputs[0].rank, OP_MAX_RANK);
	     axis++)
		if (op->parameters.slice.stride[axis] != 1)
			return true;
	return false;
}

/* -1 if there is none. */
static int opcode_of(const struct op *op)
{
	if (op->kind == OP_PAD)
		return op_has_input(op, 1) ? ISA_PADV2 : ISA_PAD;
	if (op->kind == OP_SLICE)
		return is_strided(op) ? ISA_STRIDED_SLICE : ISA_SLICE;
	for (size_t opcode = 0; opcode < ARRAY_SIZE(definitions); opcode++)
		if (definitions[opcode].name && definitions[opcode].kind == op->kind)
			return (int)opcode;
	return -1;
}

bool isa_has_kind(enum op_kind kind)
{
	return opcode_of(&(struct op){ .kind = kind }) >= 0;
}

static int encode_operand(const struct op_tensor *tensor, struct isa_operand *operand,
			  struct neutron_error *error)
{
	if (tensor->type == NEUTRON_TYPE_UNKNOWN)
		return 0;

	*operand = (struct isa_operand){
		.space = ISA_SCRATCH,
		.scale = tensor->scale,
		.zero_point = tensor->zero_point,
		.rank = tensor->rank,
	};
	memcpy(operand->shape, tensor->shape, sizeof(operand->shape));
	for (; operand->type < ARRAY_SIZE(types); operand->type++)
		if (types[operand->type] == tensor->type)
			return 0;
	return op_wrong_type(error, tensor);
}

static void encode_parameters(const struct op *op, struct isa_instruction *instruction)
{
	const union op_parameters *from = &op->parameters;
	union isa_parameters *to = &instruction->parameters;

	memcpy(to, from, isa_parameter_bytes(instruction->opcode));
	if (op->kind == OP_MIRROR_PAD)
		to->mirror_pad.symmetric = from->pad.symmetric;
	if (op->kind == OP_SLICE) {
		memcpy(to->slice.size, from->slice.size, sizeof(to->slice.size));
		memcpy(to->slice.stride, from->slice.stride, sizeof(to->slice.stride));
	}
}

int isa_from_op(const struct op *op, struct isa_instruction *instruction,
		struct neutron_error *error)
{
	int opcode = opcode_of(op), ret;

	if (opcode < 0)
		return failure(error, -ENOTSUP, "the target does not have this operator");
	ret = check_counts(op->input_count, op->output_count, error);
	if (!ret)
		ret = op_class_check(definitions[opcode].class, op, error);
	if (ret)
		return ret;

	*instruction = (struct isa_instruction){
		.opcode = opcode,
		.input_count = MIN(op->input_count, definitions[opcode].max_inputs),
		.output_count = op->output_count,
	};
	encode_parameters(op, instruction);
	for (uint32_t i = 0; !ret && i < instruction->input_count; i++)
		ret = encode_operand(&op->inputs[i], &instruction->inputs[i], error);
	for (uint32_t i = 0; !ret && i < op->output_count; i++)
		ret = encode_operand(&op->outputs[i], &instruction->outputs[i], error);

	if (definitions[opcode].class == &conv_class && op->inputs[OP_FILTER].channels.count) {
		instruction->input_count = ISA_FILTER_SCALES + 1;
		instruction->inputs[ISA_FILTER_SCALES] = (struct isa_operand){
			.space = ISA_SCRATCH,
			.type = ISA_FLOAT32,
			.rank = 1,
			.shape = { op->inputs[OP_FILTER].channels.count },
		};
	}
	return ret ? ret : isa_check(instruction, error);
}
