// SPDX-License-Identifier: MIT
/*
 * Print the manual's list of operators. The types in it are found by trial: for each row of the
 * operator table and each type, small nodes are offered to the host and to the virt target.
 */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "compiler/operators.h"
#include "ir/bind.h"
#include "ir/fold.h"

#define MAX_OPERANDS 4

static const char introduction[] =
	".. SPDX-License-Identifier: MIT\n"
	".. Written by \"make operators-page\" from lib/ir/operators.c and lib/compiler/operators.c.\n"
	"\n"
	"Supported operators\n"
	"===================\n"
	"\n"
	"This page lists the operators that a ``.tflite`` model may use, by their LiteRT (TensorFlow Lite)\n"
	"names. ``neutronctl compile`` puts an operator on the NPU of the ``virt`` target if the table and\n"
	"the rules below allow it. Any other operator stays on the host, where libneutron-runner computes\n"
	"it on the CPU. NXP's converter has lists of its own for the NPU, but the host's column applies to\n"
	"the operators that it leaves outside its graphs.\n"
	"\n"
	"A model with an operator that is not listed, or with a type that is not, needs LiteRT with the\n"
	"Neutron delegate. ``compile`` and ``inspect`` name each such operator; see :doc:`compiling`.\n"
	"\n"
	"Operators and types\n"
	"-------------------\n"
	"\n"
	"The types are those of an operator's data inputs. Weights may have one scale, or one for each\n"
	"output channel, and may also be int4. Operators with two inputs broadcast. Axes, sizes, paddings\n"
	"and shapes must be constants, or follow from constants and from the shapes of tensors. On the host,\n"
	"the start of a ``SLICE`` and the indices of a ``GATHER`` may also be computed as the model runs.\n"
	"\n"
	"``NeutronTable`` is a custom operator that this project's ExecuTorch compiler writes. It looks\n"
	"each byte of its first input up in a constant of 256 entries. The compiler uses the same lookup\n"
	"for the operators that are marked \"as a table\", which the NPU has no instruction for. If such an\n"
	"operator has two inputs, one of them must be a constant of one element.\n"
	"\n"
	".. list-table::\n"
	"   :header-rows: 1\n"
	"\n"
	"   * - Operator\n"
	"     - On the NPU\n"
	"     - On the host\n";

static const char rules_heading[] =
	"\n"
	"Rules for the NPU\n"
	"-----------------\n"
	"\n"
	"An operator that breaks one of these rules stays on the host, and ``neutronctl compile`` gives\n"
	"that rule as the reason. :doc:`virt-isa` says what makes an instruction valid.\n"
	"\n";

static const enum neutron_type types[] = {
	NEUTRON_TYPE_INT8,  NEUTRON_TYPE_UINT8,	  NEUTRON_TYPE_INT16,	NEUTRON_TYPE_INT32,
	NEUTRON_TYPE_INT64, NEUTRON_TYPE_FLOAT16, NEUTRON_TYPE_FLOAT32, NEUTRON_TYPE_BOOL,
};

/* Some operators fix their output's quantisation. */
static const struct {
	float scale;
	int32_t zero_point;
} quantizations[] = {
	{ 1.0f / 256, 0 },  { 1.0f / 256, -128 }, { 1.0f / 128, 0 },   { 1.0f / 128, 128 },
	{ 1.0f / 16, 127 }, { 1.0f / 16, 255 },	  { 1.0f / 32768, 0 },
};

static const int32_t zeros[OP_TABLE_SIZE * 2], ones[] = { 1, 1, 1, 1 }, axes[] = { 0, 1, 2, 3 };

#define INTEGERS(values, count)                                                             \
	{                                                                                   \
		.type = NEUTRON_TYPE_INT32, .rank = 1, .shape = { count }, .data = (values) \
	}

/* What is tried for an operand. One without a type gets the type under trial. */
static const struct ir_tensor parameters[] = {
	INTEGERS(ones, 1),  INTEGERS(ones, 2),	INTEGERS(ones, 4), INTEGERS(zeros, 1),
	INTEGERS(zeros, 4), INTEGERS(zeros, 8), INTEGERS(axes, 4),
};
static const struct ir_tensor operands[] = {
	{ .rank = 4, .shape = { 1, 1, 1, 1 } },
	{ .rank = 3, .shape = { 1, 1, 4 } },
	{ .rank = 2, .shape = { 1, 4 }, .data = zeros },
	{ .rank = 4, .shape = { 1, 1, 1, 1 }, .data = ones },
	{ .rank = 1, .shape = { OP_TABLE_SIZE }, .data = zeros },
	{ .rank = 0 },
};
static const struct ir_tensor condition = { .type = NEUTRON_TYPE_BOOL,
					    .rank = 4,
					    .shape = { 1, 1, 1, 1 } };
static const struct ir_tensor indices = INTEGERS(zeros, 1);

struct trial {
	enum neutron_type type;
	struct ir_tensor tensors[2 * MAX_OPERANDS]; /* the inputs, then the outputs */
	struct ir_graph graph;
	struct ir_node node;
	bool on_host, on_npu;
};

static struct ir_tensor typed(struct ir_tensor tensor, enum neutron_type type, size_t quantization)
{
	tensor.name = "";
	tensor.type = tensor.type ?: type;
	if (neutron_type_size(tensor.type) <= 2 && tensor.type != NEUTRON_TYPE_BOOL)
		tensor.quantization =
			(struct ir_quantization){ 1, 0, &quantizations[quantization].scale,
						  &quantizations[quantization].zero_point };
	return tensor;
}

static void try_outputs(struct trial *t)
{
	for (size_t i = 0; i < ARRAY_SIZE(types) * ARRAY_SIZE(quantizations); i++) {
		struct ir_binding binding;
		struct arena arena = { 0 };

		for (uint32_t output = 0; output < t->node.output_count; output++) {
			bool holds_indices = t->node.op == IR_TOPK_V2 && output;

			t->tensors[MAX_OPERANDS + output] = typed(
				(struct ir_tensor){ 0 },
				holds_indices ? NEUTRON_TYPE_INT32 : types[i % ARRAY_SIZE(types)],
				i / ARRAY_SIZE(types));
		}
		if (!ir_infer_shapes(&t->graph, &t->node))
			return;
		t->on_host |= !ir_bind(&t->graph, &t->node, &arena, &binding, NULL);
		t->on_npu |= !operator_refusal(&t->graph, &t->node);
		arena_release(&arena);
	}
}

/* Try every choice for the inputs from @index on. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void try_inputs(struct trial *t, uint32_t index)
{
	enum ir_op op = t->node.op;
	char role = ir_operator(op)->roles[index];
	bool is_data = role == IR_ROLE_DATA || role == IR_ROLE_FILTER;
	const struct ir_tensor *choices = is_data ? operands : parameters;
	size_t count = is_data ? ARRAY_SIZE(operands) : ARRAY_SIZE(parameters);

	if (!is_data && role != IR_ROLE_PARAMETER && role != IR_ROLE_INDEX &&
	    role != IR_ROLE_SHAPE) {
		t->node.input_count = index;
		for (uint32_t outputs = 1; outputs <= MAX_OPERANDS; outputs++) {
			t->node.output_count = outputs;
			try_outputs(t);
		}
		return;
	}
	if (index == 0 && (op == IR_SELECT || op == IR_SELECT_V2)) {
		choices = &condition;
		count = 1;
	} else if (index == 1 && (op == IR_GATHER || op == IR_GATHER_ND)) {
		choices = &indices;
		count = 1;
	}
	for (size_t i = 0; i < count; i++) {
		t->tensors[index] = typed(choices[i], t->type, 0);
		try_inputs(t, index + 1);
	}
}

static void try_operator(struct trial *t, enum ir_op op, enum neutron_type type)
{
	static const struct op_detection detection = { 1, 1, 1, 3, 0, 0, 0.5f, 1, 1, 1, 1 };
	static int32_t numbers[2 * MAX_OPERANDS] = { 0, 1, 2, 3, 4, 5, 6, 7 };
	static const struct ir_list no_axes;

	*t = (struct trial){
		.type = type,
		.graph = { .tensors = t->tensors, .tensor_count = ARRAY_SIZE(t->tensors) },
		.node = { .op = op, .inputs = numbers, .outputs = numbers + MAX_OPERANDS },
	};
	t->node.options = ir_default_options();
	t->node.options.filter_h = 1;
	t->node.options.filter_w = 1;
	t->node.options.block_size = 1;
	t->node.options.list = &no_axes;
	t->node.options.detection = &detection;
	try_inputs(t, 0);
}

static void print_types(const bool *taken, const char *suffix, const char *otherwise)
{
	bool is_first = true;

	fputs("     - ", stdout);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (taken[i])
			printf("%s%s", is_first ? "" : ", ", neutron_type_name(types[i]));
		is_first &= !taken[i];
	}
	puts(is_first ? otherwise : suffix);
}

/* False if the table promises what no trial confirms. */
static bool print_operator(enum ir_op op)
{
	bool on_host[ARRAY_SIZE(types)], on_npu[ARRAY_SIZE(types)], any_host = false,
								    any_npu = false;
	struct trial trial;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		try_operator(&trial, op, types[i]);
		any_host |= on_host[i] = trial.on_host;
		any_npu |= on_npu[i] = trial.on_npu;
	}
	printf("   * - ``%s``\n", ir_op_name(op));
	print_types(on_npu, operator_is_on_target(op) ? "" : ", as a table", "no");
	print_types(on_host, "", "becomes a constant as the model loads");
	return any_npu >= operator_is_on_target(op) &&
	       any_host == (ir_operator(op)->kind != IR_FOLDED_ONLY);
}

static void print_rule(const struct constraint *rule)
{
	const char *separator = " This rule applies to ";
	uint32_t with = 0, without = 0;

	printf("* %s", rule->sentence);
	for (enum ir_op op = 0; rule->applies && op < IR_OP_COUNT; op++)
		if (operator_is_on_target(op))
			*(rule->applies(ir_operator(op)) ? &with : &without) += 1;
	if (with > without)
		separator = " This rule does not apply to ";
	for (enum ir_op op = 0; rule->applies && op < IR_OP_COUNT; op++) {
		if (!operator_is_on_target(op) ||
		    rule->applies(ir_operator(op)) == (with > without))
			continue;
		printf("%s``%s``", separator, ir_op_name(op));
		separator = ", ";
	}
	puts(rule->applies ? "." : "");
}

int main(void)
{
	int status = 0;

	fputs(introduction, stdout);
	for (enum ir_op op = 0; op < IR_OP_COUNT; op++) {
		if (ir_operator(op)->rule && !print_operator(op)) {
			fprintf(stderr, "no trial of %s agrees with the table\n", ir_op_name(op));
			status = 1;
		}
	}
	fputs(rules_heading, stdout);
	for (const struct constraint *const *rule = operator_constraints(); *rule; rule++)
		print_rule(*rule);
	return fflush(stdout) ? 1 : status;
}
