// SPDX-License-Identifier: MIT
#include "ir/tflite/opcodes.h"

#include "base/error.h"
#include "base/util.h"
#include "format/flexbuffer.h"
#include "ir/operators.h"

#define FULLY_CONNECTED_QUANTIZATION_SPEC 5

/* What LiteRT assumes where the options of its detection operator are silent. */
#define DETECTIONS_PER_CLASS 100

/* They call other subgraphs, keep state, or are of unknown nature. */
static const char *const effectful[] = {
	"ASSIGN_VARIABLE",
	"CALL",
	"CALL_ONCE",
	"CUSTOM",
	"DELEGATE",
	"HASHTABLE",
	"HASHTABLE_FIND",
	"HASHTABLE_IMPORT",
	"HASHTABLE_SIZE",
	"IF",
	"READ_VARIABLE",
	"STABLEHLO_CASE",
	"STABLEHLO_COMPOSITE",
	"STABLEHLO_CUSTOM_CALL",
	"STABLEHLO_WHILE",
	"VAR_HANDLE",
	"WHILE",
};

static bool has_side_effects(const struct tflite_operator *op)
{
	const char *name = tflite_builtin_name(op->builtin_code);

	for (size_t i = 0; name && i < ARRAY_SIZE(effectful); i++)
		if (!strcmp(name, effectful[i]))
			return true;
	return !name;
}

static enum ir_op op_of(const struct tflite_operator *op)
{
	if (tflite_is_neutron_graph(op))
		return IR_NEUTRON_GRAPH;
	/* It would change what the weights mean. */
	if (op->options_type == ir_operator(IR_FULLY_CONNECTED)->options_type &&
	    fb_bytes(op->options, FULLY_CONNECTED_QUANTIZATION_SPEC).size)
		return IR_OPAQUE;
	for (enum ir_op i = 0; i < IR_OP_COUNT; i++) {
		const struct ir_operator *row = ir_operator(i);

		if (row->rule && row->builtin_code == op->builtin_code &&
		    (op->builtin_code != TFLITE_BUILTIN_CUSTOM ||
		     !strcmp(row->name, op->custom_code)))
			return i;
	}
	return IR_OPAQUE;
}

static uint32_t count_option(struct neutron_blob map, const char *key, double absent)
{
	double value = flexbuffer_number(map, key, absent);

	return value >= 0 && value <= INT32_MAX ? (uint32_t)value : 0;
}

static int import_detection(struct ir_graph *graph, struct neutron_blob map, struct ir_node *node,
			    struct neutron_error *error)
{
	struct op_detection options = {
		.max_detections = count_option(map, "max_detections", 0),
		.max_classes_per_detection = count_option(map, "max_classes_per_detection", 0),
		.detections_per_class =
			count_option(map, "detections_per_class", DETECTIONS_PER_CLASS),
		.class_count = count_option(map, "num_classes", 0),
		.use_regular_nms = flexbuffer_number(map, "use_regular_nms", 0) != 0,
		.score_threshold = (float)flexbuffer_number(map, "nms_score_threshold", 0),
		.iou_threshold = (float)flexbuffer_number(map, "nms_iou_threshold", 0),
		.y_scale = (float)flexbuffer_number(map, "y_scale", 0),
		.x_scale = (float)flexbuffer_number(map, "x_scale", 0),
		.h_scale = (float)flexbuffer_number(map, "h_scale", 0),
		.w_scale = (float)flexbuffer_number(map, "w_scale", 0),
	};

	if (!options.max_detections || !options.max_classes_per_detection)
		return 0;
	node->options.detection = ir_copy(graph, &options, sizeof(options));
	return node->options.detection ? 0 : out_of_memory(error);
}

static int import_list(struct ir_graph *graph, struct fb_vector values, struct ir_node *node,
		       struct neutron_error *error)
{
	struct ir_list list = { .count = values.count };

	if (values.count > IR_MAX_RANK)
		return 0;
	for (uint32_t i = 0; i < values.count; i++)
		list.values[i] = fb_i32_at(values, i);
	node->options.list = ir_copy(graph, &list, sizeof(list));
	return node->options.list ? 0 : out_of_memory(error);
}

int opcode_import(struct ir_graph *graph, const struct tflite_operator *op, struct ir_node *node,
		  struct neutron_error *error)
{
	const struct ir_operator *row;

	node->op = op_of(op);
	node->has_side_effects = node->op == IR_OPAQUE && has_side_effects(op);
	/* The schema's defaults. */
	node->options = (struct ir_options){ .dilation_h = 1, .dilation_w = 1 };
	if (node->op == IR_DETECTION_POSTPROCESS)
		return import_detection(graph, op->custom_options, node, error);
	row = ir_operator(node->op);
	if (op->options_type != row->options_type)
		return 0;
	for (unsigned int id = 0; id < ARRAY_SIZE(row->options); id++) {
		struct ir_option_field option = row->options[id];
		const uint8_t *field;

		if (option.width == IR_OPTION_LIST)
			return import_list(graph, fb_vector(op->options, id, sizeof(int32_t)), node,
					   error);
		field = option.width ? fb_scalar(op->options, id, option.width) : NULL;
		if (field)
			memcpy((uint8_t *)&node->options + option.member, field, option.width);
	}
	return 0;
}
