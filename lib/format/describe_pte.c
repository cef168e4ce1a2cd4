// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "base/util.h"
#include "format/description.h"
#include "format/float_argument.h"
#include "format/stated_scales.h"
#include "format/target.h"

#define OPERATOR_NAME_SIZE 128

struct method_walk {
	struct description *description;
	const struct pte_method *method;
	uint32_t method_index;
	/* For each value: is it an input of the method, or written by an earlier instruction? */
	bool *defined;
	/* For each value, or NULL. */
	struct stated_scale *scales;
	/* Of the whole program, with lists expanded. */
	uint64_t operands;
};

static int describe_tensor(const struct method_walk *walk, int32_t id,
			   struct neutron_tensor *tensor, size_t *bytes,
			   struct neutron_error *error)
{
	struct pte_tensor source;
	int ret = pte_tensor(walk->method, id, &source, error);

	if (ret)
		return ret;
	tensor->id = id;
	tensor->type = source.type;
	tensor->rank = source.shape.rank;
	memcpy(tensor->shape, source.shape.sizes, sizeof(tensor->shape));
	memcpy(tensor->dim_order, source.dim_order, sizeof(tensor->dim_order));
	if (walk->scales &&
	    (source.type == NEUTRON_TYPE_INT8 || source.type == NEUTRON_TYPE_UINT8)) {
		tensor->scale = walk->scales[id].scale;
		tensor->zero_point = walk->scales[id].zero_point;
	}
	*bytes = source.bytes;
	return 0;
}

/* The graph's tensor is the 8-bit one that the backend makes of a float argument. */
static void undo_float_argument(const struct pte_delegate *delegate, bool is_input,
				struct neutron_tensor *tensor, size_t *bytes)
{
	struct neutron_quantization quantization;

	if (tensor->type != NEUTRON_TYPE_FLOAT32 ||
	    !float_argument_read(delegate, is_input, tensor->argument, &quantization))
		return;
	tensor->type = quantization.max > INT8_MAX ? NEUTRON_TYPE_UINT8 : NEUTRON_TYPE_INT8;
	tensor->scale = quantization.scale;
	tensor->zero_point = quantization.zero_point;
	*bytes /= sizeof(float);
}

static int describe_call_tensors(const struct method_walk *walk, const struct pte_instruction *call,
				 uint32_t first_arg, struct neutron_tensor *tensors, uint32_t count,
				 struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; !ret && i < count; i++) {
		int32_t id = fb_i32_at(call->args, (size_t)first_arg + tensors[i].argument);
		size_t bytes;

		ret = describe_tensor(walk, id, &tensors[i], &bytes, error);
		if (ret)
			return ret;
		undo_float_argument(&walk->method->delegates[call->index], !first_arg, &tensors[i],
				    &bytes);
		ret = check_tensor_bytes(&tensors[i], bytes, error);
	}
	return ret;
}

static int describe_graph(const struct method_walk *walk, uint32_t position,
			  struct neutron_operator *op, struct neutron_error *error)
{
	const struct pte_method *method = walk->method;
	const struct pte_instruction *call = &method->instructions[position];
	const struct pte_delegate *delegate = &method->delegates[call->index];
	char target[TARGET_NAME_SIZE] = "";
	struct graph_draft draft;
	struct neutron_blob spec;
	struct payload payload;
	int ret;

	if (!call->args.count)
		return failure(error, -EBADMSG, "the delegate call has no arguments");
	if (pte_compile_spec(delegate, "target", &spec) && spec.size)
		memcpy(target, spec.data, MIN(spec.size, sizeof(target) - 1));
	ret = payload_parse(delegate->data, call->args.count, walk->description->options.variant,
			    &payload, error);
	ret = ret ?: description_add_graph(walk->description, &payload, target, &draft, error);
	if (ret)
		return ret;

	draft.graph->method = walk->method_index;
	draft.graph->position = position;
	draft.graph->payload = delegate->data;
	op->graph = draft.graph;
	ret = describe_call_tensors(walk, call, 0, draft.inputs, payload.inputs.count, error);
	if (ret)
		return ret;
	return describe_call_tensors(walk, call, payload.input_argument_count, draft.outputs,
				     payload.outputs.count, error);
}

/* The tensors that value @id stands for, which is itself or a list. @ids may be NULL to count. */
static uint32_t expand(const struct pte_method *method, int32_t id, int32_t *ids)
{
	struct pte_value value = pte_value(method, id);
	struct fb_vector items;
	uint32_t count = 0;

	if (value.type == PTE_VALUE_TENSOR) {
		if (ids)
			*ids = id;
		return 1;
	}
	if (value.type != PTE_VALUE_TENSOR_LIST && value.type != PTE_VALUE_OPTIONAL_TENSOR_LIST)
		return 0;
	items = fb_vector(value.table, PTE_CONTENT, sizeof(int32_t));
	if (!ids)
		return items.count;
	for (uint32_t i = 0; i < items.count; i++)
		if ((uint32_t)fb_i32_at(items, i) < method->values.count)
			ids[count++] = fb_i32_at(items, i);
	return count;
}

/* Where a call's outputs begin among its arguments. */
static uint32_t first_output(const struct method_walk *walk, const struct pte_instruction *call,
			     const struct neutron_graph *graph)
{
	uint32_t first = call->args.count ? call->args.count - 1 : 0;

	if (graph)
		return graph->input_argument_count;
	/* A kernel ends with what it returns. Another backend does not say, so go by what is new. */
	while (call->type == PTE_DELEGATE_CALL && first > 1 &&
	       !walk->defined[fb_i32_at(call->args, first - 1)])
		first--;
	return first;
}

static int describe_operands(struct method_walk *walk, const struct pte_instruction *call,
			     struct neutron_operator *op, struct neutron_error *error)
{
	uint32_t split = first_output(walk, call, op->graph);
	uint64_t capacity = 0;
	int32_t *ids, *outputs;
	int ret;

	for (uint32_t i = 0; i < call->args.count; i++)
		capacity += expand(walk->method, fb_i32_at(call->args, i), NULL);
	ret = limit_check(walk->operands += capacity, LIMIT_OPERANDS, "or more operands", error);
	if (ret)
		return ret;
	ids = description_alloc(walk->description, capacity, sizeof(*ids));
	if (!ids)
		return out_of_memory(error);

	for (uint32_t i = 0; i < split; i++)
		op->input_count +=
			expand(walk->method, fb_i32_at(call->args, i), ids + op->input_count);
	outputs = ids + op->input_count;
	for (uint32_t i = split; i < call->args.count; i++)
		op->output_count +=
			expand(walk->method, fb_i32_at(call->args, i), outputs + op->output_count);
	for (uint32_t i = 0; i < op->output_count; i++)
		walk->defined[outputs[i]] = true;

	/* A kernel's out arguments come before its return value too. */
	if (call->type == PTE_KERNEL_CALL && op->input_count >= op->output_count &&
	    !memcmp(outputs - op->output_count, outputs, op->output_count * sizeof(*ids)))
		op->input_count -= op->output_count;
	op->inputs = ids;
	op->outputs = outputs;
	return 0;
}

static const char *instruction_name(const struct method_walk *walk,
				    const struct pte_instruction *call)
{
	char name[OPERATOR_NAME_SIZE];

	switch (call->type) {
	case PTE_KERNEL_CALL:
		pte_operator_name(walk->method, call->index, name, sizeof(name));
		return description_text(walk->description, name, strlen(name));
	case PTE_DELEGATE_CALL:
		return walk->method->delegates[call->index].id;
	case PTE_MOVE_CALL:
		return "MoveCall";
	case PTE_JUMP_FALSE_CALL:
		return "JumpFalseCall";
	default:
		return "FreeCall";
	}
}

static int describe_instruction(struct method_walk *walk, uint32_t position,
				struct neutron_operator *op, struct neutron_error *error)
{
	const struct pte_instruction *call = &walk->method->instructions[position];
	int ret = 0;

	op->name = instruction_name(walk, call);
	if (!op->name)
		return out_of_memory(error);
	if (pte_calls_neutron(walk->method, call))
		ret = describe_graph(walk, position, op, error);
	ret = ret ?: describe_operands(walk, call, op, error);
	return ret ? failure_in(error, ret, "instruction %u", position) : 0;
}

static int describe_arguments(const struct method_walk *walk, struct fb_vector ids,
			      const struct neutron_tensor *const **list,
			      struct neutron_error *error)
{
	struct neutron_tensor *tensors;
	int ret = description_add_tensors(walk->description, ids.count, list, &tensors, error);

	for (uint32_t i = 0; !ret && i < ids.count; i++) {
		int32_t id = fb_i32_at(ids, i);

		tensors[i].id = id;
		if (pte_value(walk->method, id).type == PTE_VALUE_TENSOR)
			ret = describe_tensor(walk, id, &tensors[i], &tensors[i].bytes, error);
	}
	return ret;
}

static int describe_method(struct method_walk *walk, struct neutron_method *method,
			   struct neutron_error *error)
{
	const struct pte_method *source = walk->method;
	struct neutron_operator *operators;
	int ret;

	walk->defined = description_alloc(walk->description, source->values.count, sizeof(bool));
	if (!walk->defined)
		return out_of_memory(error);
	for (uint32_t i = 0; i < source->inputs.count; i++)
		walk->defined[fb_i32_at(source->inputs, i)] = true;

	method->name = source->name;
	method->input_count = source->inputs.count;
	method->output_count = source->outputs.count;
	ret = describe_arguments(walk, source->inputs, &method->inputs, error);
	ret = ret ?: describe_arguments(walk, source->outputs, &method->outputs, error);
	if (!ret)
		ret = description_add_operators(walk->description, method,
						source->instruction_count, &operators, error);
	for (uint32_t i = 0; !ret && i < source->instruction_count; i++)
		ret = describe_instruction(walk, i, &operators[i], error);
	return ret;
}

static int find_scales(struct method_walk *walk, const struct pte_program *program,
		       struct neutron_error *error)
{
	walk->scales = NULL;
	if (walk->method != stated_scales_subject(program))
		return 0;
	walk->scales = description_alloc(walk->description, walk->method->values.count,
					 sizeof(*walk->scales));
	if (!walk->scales)
		return out_of_memory(error);
	stated_scales_read(program, walk->scales);
	return 0;
}

static int describe_program(struct description *description, const struct pte_program *program,
			    struct neutron_error *error)
{
	struct method_walk walk = { .description = description };
	struct neutron_method *methods;
	uint32_t graph_count = 0;
	int ret;

	for (uint32_t i = 0; i < program->method_count; i++)
		for (uint32_t j = 0; j < program->methods[i].instruction_count; j++)
			graph_count += pte_calls_neutron(&program->methods[i],
							 &program->methods[i].instructions[j]);
	ret = description_expect_graphs(description, graph_count, error);
	ret = ret ?: description_add_methods(description, program->method_count, &methods, error);
	if (ret)
		return ret;
	if (!graph_count && !pte_refuse_foreign(program, &description->unconverted))
		pte_refuse_float(program, &description->unconverted);

	for (uint32_t i = 0; i < program->method_count; i++) {
		walk.method = &program->methods[i];
		walk.method_index = i;
		ret = find_scales(&walk, program, error);
		ret = ret ?: describe_method(&walk, &methods[i], error);
		if (ret)
			return failure_in(error, ret, "method \"%.64s\"", walk.method->name);
	}
	return fb_check(&program->reader, error);
}

int describe_pte(struct description *description, struct neutron_error *error)
{
	struct pte_program *program;
	int ret = pte_read(description->info.file, &program, error);

	if (ret)
		return ret;
	ret = describe_program(description, program, error);
	pte_free(program);
	return ret;
}
