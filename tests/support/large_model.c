// SPDX-License-Identifier: MIT
#include "support/large_model.h"

#include "compiler/tflite/tflite.h"

static int add_result(struct ir_graph *graph, enum neutron_type type, struct neutron_error *error)
{
	struct ir_tensor tensor = { .type = type, .rank = 2, .shape = { 4, 8 } };
	int index = ir_add_tensor(graph, &tensor, error);

	if (index < 0 || type != NEUTRON_TYPE_INT8)
		return index;
	return ir_set_quantization(graph, index, 0.5f, 0, error) ?: index;
}

/* Returns the result. An error in @a or @b is passed on; @b may be 0 for none. */
static int apply_to(struct ir_graph *graph, enum ir_op op, enum neutron_type type, int32_t a,
		    int32_t b, struct neutron_error *error)
{
	int32_t inputs[] = { a, b }, output = a < 0 ? a :
					      b < 0 ? b :
						      add_result(graph, type, error);
	struct ir_node node = {
		.op = op,
		.inputs = inputs,
		.input_count = b ? 2 : 1,
		.outputs = &output,
		.output_count = 1,
	};
	int ret = output < 0 ? output : ir_add_node(graph, &node, error);

	return ret < 0 ? ret : output;
}

static int add_blocks(struct ir_graph *graph, enum neutron_type type, int32_t x, uint32_t count,
		      struct neutron_error *error)
{
	for (uint32_t i = 0; i < count; i++) {
		int32_t shape = apply_to(graph, IR_SHAPE, NEUTRON_TYPE_INT32, x, 0, error);
		int32_t reshaped = apply_to(graph, IR_RESHAPE, type, x, shape, error);

		x = apply_to(graph, IR_ADD, type, x, reshaped, error);
	}
	return x;
}

int large_model_write(uint32_t operators, void **data, size_t *size, struct neutron_error *error)
{
	struct ir_graph graph = { 0 };
	int32_t input = add_result(&graph, NEUTRON_TYPE_INT8, error), x;
	int ret;

	x = add_blocks(&graph, NEUTRON_TYPE_INT8, input, operators / 6, error);
	x = apply_to(&graph, IR_DEQUANTIZE, NEUTRON_TYPE_FLOAT32, x, 0, error);
	x = add_blocks(&graph, NEUTRON_TYPE_FLOAT32, x, operators / 6, error);
	ret = x < 0 ? x : ir_set_interface(&graph, &input, 1, &x, 1, error);
	ret = ret ?: tflite_export(&graph, data, size, error);
	ir_graph_free(&graph);
	return ret;
}
