// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/util.h"
#include "ir/pte/values.h"
#include "format/payload.h"

#define MAX_NAME 160
#define ELIDED_VIEW "aten::view_copy"
#define RUNTIME_VIEW "executorch_prim::et_view.default"

struct operand_list {
	int32_t *items;
	uint32_t count, capacity;
};

struct kernel_name {
	const char *name, *label;
	uint32_t uses;
};

struct reader {
	struct dataflow *flow;
	struct ir_graph *graph;
	uint64_t *operands;
	struct neutron_error *error;

	struct place **place_of;
	bool *varying; /* for each value: a number that is known only at run time */
	uint32_t *result_of; /* for each tensor: 1 + the last instruction that returned it */
	uint32_t *read_by; /* for each storage: 1 + the last instruction that read it */
	struct kernel_name *kernel_names, view_name;

	/* Of the instruction being read. */
	uint32_t position;
	struct operand_list inputs, outputs;
	bool has_side_effects, is_custom;
};

static void obstruct(struct reader *reader, const char *reason)
{
	if (!reader->flow->reason)
		reader->flow->reason = reason;
}

static int append(struct reader *reader, struct operand_list *list, int32_t tensor)
{
	if (list->count == list->capacity) {
		uint32_t capacity = 2 * list->capacity + 16;
		int32_t *items = reallocarray(list->items, capacity, sizeof(*items));

		if (!items)
			return out_of_memory(reader->error);
		list->items = items;
		list->capacity = capacity;
	}
	list->items[list->count++] = tensor;
	return 0;
}

static int append_value(struct reader *reader, struct operand_list *list, int64_t value)
{
	if (value < 0 || value >= reader->flow->method->values.count)
		return failure(reader->error, -EBADMSG, "a list names value %lld, which is missing",
			       (long long)value);
	if (reader->flow->tensor_of_value[value] != IR_NONE)
		return append(reader, list, reader->flow->tensor_of_value[value]);
	if (list == &reader->outputs)
		reader->varying[value] = true;
	reader->has_side_effects |= reader->varying[value];
	return 0;
}

/* Append the tensors that an argument is or lists. */
static int append_argument(struct reader *reader, struct operand_list *list, int32_t argument)
{
	struct pte_value value = pte_value(reader->flow->method, argument);
	struct fb_vector items = values_list_items(value);
	int ret;

	*reader->operands += items.count + 1;
	ret = limit_check(*reader->operands, LIMIT_OPERANDS, "operands", reader->error);
	if (!ret && !items.count)
		return append_value(reader, list, argument);
	for (uint32_t i = 0; !ret && i < items.count; i++) {
		int64_t item = values_list_item(items, i);

		if (item != -1 || value.type != PTE_VALUE_OPTIONAL_TENSOR_LIST)
			ret = append_value(reader, list, item);
	}
	return ret;
}

static bool is_defined(const struct reader *reader, int32_t tensor)
{
	return reader->flow->tensors[tensor].storage != IR_NONE ||
	       reader->graph->tensors[tensor].data;
}

static struct storage *storage_of(const struct reader *reader, int32_t tensor)
{
	int32_t storage = reader->flow->tensors[tensor].storage;

	return storage == IR_NONE ? NULL : &reader->flow->storages[storage];
}

static int32_t occupant_of(const struct reader *reader, int32_t tensor)
{
	return reader->place_of[tensor] ? reader->place_of[tensor]->occupant : IR_NONE;
}

static void give_storage(struct reader *reader, int32_t index, bool persistent)
{
	struct dataflow *flow = reader->flow;
	struct flow_tensor *tensor = &flow->tensors[index];

	tensor->storage = (int32_t)flow->storage_count++;
	flow->storages[tensor->storage] = (struct storage){
		.memory_id = tensor->stored.planned ? tensor->stored.memory_id : 0,
		.offset = tensor->stored.memory_offset,
		.bytes = tensor->bytes,
		.persistent = persistent && tensor->bytes,
	};
	if (reader->place_of[index])
		reader->place_of[index]->occupant = index;
}

static void share_storage(struct reader *reader, int32_t index, int32_t base, bool mutates)
{
	int32_t shared = reader->flow->tensors[base].storage;
	struct flow_tensor *tensor = &reader->flow->tensors[index];
	struct storage *storage;

	if (shared == IR_NONE) {
		give_storage(reader, index, false);
		return;
	}
	storage = &reader->flow->storages[shared];
	storage->mutated |= mutates;
	if (tensor->stored.planned && !storage->memory_id) {
		give_storage(reader, index, false);
		return;
	}
	tensor->storage = shared;
	storage->bytes = MAX(storage->bytes, tensor->bytes);
}

static int add_node(struct reader *reader, struct ir_node *node, struct kernel_name *name,
		    const struct pte_instruction *instruction)
{
	struct flow_node *added = &reader->flow->nodes[reader->graph->node_count];
	int index;

	node->name = name->name;
	index = ir_add_node(reader->graph, node, reader->error);
	if (index < 0)
		return index;
	for (uint32_t i = 0; i < node->output_count; i++)
		reader->flow->tensors[node->outputs[i]].producer = index;

	added->instruction = instruction;
	added->position = reader->position;
	added->label = aten_number_label(reader->graph, name->label, name->uses++);
	added->kernel = aten_identify(reader->flow, index);
	added->id = added->kernel->id;
	return added->label ? 0 : out_of_memory(reader->error);
}

static bool could_be_view(const struct reader *reader, int32_t tensor)
{
	int32_t base = occupant_of(reader, tensor);

	return base != IR_NONE &&
	       reader->flow->tensors[base].bytes == reader->flow->tensors[tensor].bytes &&
	       reader->graph->tensors[base].type == reader->graph->tensors[tensor].type;
}

/*
 * What is read without having been written is a view of what lies there, or else state. A custom
 * kernel may also take it as scratch, and then overwrites what looks like a view.
 */
static int define_for_reading(struct reader *reader, int32_t tensor)
{
	int32_t base = occupant_of(reader, tensor);
	const struct place *place = reader->place_of[tensor];
	struct ir_node view = {
		.input_count = 1, .inputs = &base, .output_count = 1, .outputs = &tensor
	};
	bool shared;

	if (is_defined(reader, tensor))
		return 0;
	if (could_be_view(reader, tensor)) {
		share_storage(reader, tensor, base, reader->is_custom);
		return add_node(reader, &view, &reader->view_name, NULL);
	}
	shared = base != IR_NONE || (place && place->overlapped);
	if (shared && !reader->is_custom)
		obstruct(reader, "reads memory that is neither a whole tensor nor a buffer");
	give_storage(reader, tensor, !shared);
	return 0;
}

static bool reads_storage_of(const struct reader *reader, int32_t tensor)
{
	return reader->read_by[reader->flow->tensors[tensor].storage] == reader->position + 1;
}

static bool is_in_place(const char *kernel)
{
	return strcspn(kernel, ".") && kernel[strcspn(kernel, ".") - 1] == '_';
}

/* False if the tensor exists already: the node then has a side effect rather than an output. */
static bool define_for_writing(struct reader *reader, int32_t tensor, const char *kernel)
{
	int32_t occupant = occupant_of(reader, tensor);
	bool has_input = reader->inputs.count;

	if (is_defined(reader, tensor)) {
		if (storage_of(reader, tensor))
			storage_of(reader, tensor)->mutated = true;
		else
			obstruct(reader, "writes to a constant");
		return false;
	}
	if (has_input && (is_in_place(kernel) || !strcmp(kernel, RUNTIME_VIEW)))
		share_storage(reader, tensor, reader->inputs.items[0], is_in_place(kernel));
	else if (occupant != IR_NONE &&
		 (storage_of(reader, occupant)->persistent || reads_storage_of(reader, occupant)))
		share_storage(reader, tensor, occupant, true);
	else
		give_storage(reader, tensor, false);
	return true;
}

static int add_call(struct reader *reader, const struct pte_instruction *instruction,
		    struct kernel_name *name, enum ir_op op)
{
	struct ir_node node = { .op = op, .has_side_effects = reader->has_side_effects };

	for (uint32_t i = 0; i < reader->inputs.count; i++) {
		int32_t tensor = reader->inputs.items[i];
		int ret = define_for_reading(reader, tensor);

		if (ret)
			return ret;
		if (storage_of(reader, tensor))
			reader->read_by[reader->flow->tensors[tensor].storage] =
				reader->position + 1;
	}
	for (uint32_t i = 0; i < reader->outputs.count; i++) {
		int32_t tensor = reader->outputs.items[i];
		int ret = 0;

		if (define_for_writing(reader, tensor, name->name))
			reader->outputs.items[node.output_count++] = tensor;
		else
			ret = append(reader, &reader->inputs, tensor);
		if (ret)
			return ret;
	}
	node.inputs = reader->inputs.items;
	node.input_count = reader->inputs.count;
	node.outputs = reader->outputs.items;
	return add_node(reader, &node, name, instruction);
}

static int name_kernel(struct reader *reader, uint32_t index)
{
	struct kernel_name *kernel = &reader->kernel_names[index];
	char name[MAX_NAME], label[MAX_NAME];

	if (kernel->name)
		return 0;
	pte_operator_name(reader->flow->method, index, name, sizeof(name));
	aten_label(name, label, sizeof(label));
	kernel->name = ir_printf(reader->graph, "%s", name);
	kernel->label = ir_printf(reader->graph, "%s", label);
	return kernel->name && kernel->label ? 0 : out_of_memory(reader->error);
}

/* The last argument is what the kernel returns, which repeats its out arguments. */
static int read_kernel_call(struct reader *reader, const struct pte_instruction *instruction)
{
	struct fb_vector args = instruction->args;
	uint32_t kept = 0;
	int ret = name_kernel(reader, instruction->index);

	if (!ret && args.count)
		ret = append_argument(reader, &reader->outputs, fb_i32_at(args, args.count - 1));
	for (uint32_t i = 0; !ret && i + 1 < args.count; i++)
		ret = append_argument(reader, &reader->inputs, fb_i32_at(args, i));
	if (ret)
		return ret;

	for (uint32_t i = 0; i < reader->outputs.count; i++)
		reader->result_of[reader->outputs.items[i]] = reader->position + 1;
	for (uint32_t i = 0; i < reader->inputs.count; i++) {
		int32_t tensor = reader->inputs.items[i];
		bool is_self = !i && is_in_place(reader->kernel_names[instruction->index].name);

		if (is_self || reader->result_of[tensor] != reader->position + 1)
			reader->inputs.items[kept++] = tensor;
	}
	reader->inputs.count = kept;
	reader->is_custom = !aten_is_standard(reader->kernel_names[instruction->index].name);
	ret = add_call(reader, instruction, &reader->kernel_names[instruction->index], IR_OPAQUE);
	reader->is_custom = false;
	return ret;
}

static uint32_t count_neutron_inputs(const struct pte_delegate *delegate, uint32_t arguments)
{
	struct payload payload;
	int ret = payload_parse(delegate->data, arguments, NEUTRON_PAYLOAD_AUTO, &payload, NULL);

	/* Variants A and B differ in their formats, but not in their counts. */
	if (ret == -ENOTUNIQ)
		ret = payload_parse(delegate->data, arguments, NEUTRON_PAYLOAD_A, &payload, NULL);
	return ret ? 0 : MIN(payload.input_argument_count, arguments);
}

/* A delegate's outputs come last, and are new values with consecutive indices. */
static uint32_t count_foreign_inputs(const struct reader *reader, struct fb_vector args)
{
	uint32_t count = args.count ? args.count - 1 : 0;

	while (count) {
		int32_t value = fb_i32_at(args, count - 1);
		int32_t tensor = reader->flow->tensor_of_value[value];

		if (value != fb_i32_at(args, count) - 1 ||
		    (tensor != IR_NONE && is_defined(reader, tensor)))
			break;
		count--;
	}
	return count;
}

/*
 * Any of those but the last could be an input after all: a view, or a buffer. Keep what would make
 * it one, which is harmless if it is an output.
 */
static int hedge_foreign_outputs(struct reader *reader)
{
	for (uint32_t i = 0; i + 1 < reader->outputs.count; i++) {
		int32_t tensor = reader->outputs.items[i];
		const struct place *place = reader->place_of[tensor];
		int ret = 0;

		if (could_be_view(reader, tensor))
			ret = append(reader, &reader->inputs, place->occupant);
		else if (!reader->position && place && place->tensor_count == 1 &&
			 !place->overlapped && !is_defined(reader, tensor))
			give_storage(reader, tensor, true);
		if (ret)
			return ret;
	}
	return 0;
}

static int read_delegate_call(struct reader *reader, const struct pte_instruction *instruction)
{
	const struct pte_delegate *delegate = &reader->flow->method->delegates[instruction->index];
	struct kernel_name name = { .name = delegate->id, .label = "executorch_call_delegate" };
	bool ours = !strcmp(delegate->id, PTE_NEUTRON_BACKEND);
	struct fb_vector args = instruction->args;
	uint32_t inputs = ours ? count_neutron_inputs(delegate, args.count) : 0;
	int ret = 0;

	if (!inputs)
		inputs = count_foreign_inputs(reader, args);
	for (uint32_t i = 0; !ret && i < args.count; i++)
		ret = append_argument(reader, i < inputs ? &reader->inputs : &reader->outputs,
				      fb_i32_at(args, i));
	if (!ret && !ours)
		ret = hedge_foreign_outputs(reader);
	reader->has_side_effects |= !ours;
	return ret ? ret :
		     add_call(reader, instruction, &name, ours ? IR_NEUTRON_GRAPH : IR_OPAQUE);
}

static int read_instruction(struct reader *reader, const struct pte_instruction *instruction)
{
	struct kernel_name name = { .name = "control flow", .label = "control_flow" };

	reader->inputs.count = reader->outputs.count = 0;
	reader->has_side_effects = false;
	if (instruction->type == PTE_KERNEL_CALL)
		return read_kernel_call(reader, instruction);
	if (instruction->type == PTE_DELEGATE_CALL)
		return read_delegate_call(reader, instruction);

	/* A free is for a dynamic shape. A branch or a loop is the better explanation of either. */
	if (instruction->type == PTE_FREE_CALL)
		obstruct(reader, "has dynamic shapes; export it with static ones");
	else
		reader->flow->reason =
			"has control flow (cond, map or a loop); export the branches as methods";
	reader->has_side_effects = true;
	return add_call(reader, instruction, &name, IR_OPAQUE);
}

static int list_values(struct reader *reader, struct operand_list *list, struct fb_vector values)
{
	int ret = 0;

	list->count = 0;
	for (uint32_t i = 0; !ret && i < values.count; i++)
		ret = append_argument(reader, list, fb_i32_at(values, i));
	return ret;
}

static int define_inputs_and_state(struct reader *reader)
{
	const struct dataflow *flow = reader->flow;
	int ret = list_values(reader, &reader->outputs, flow->method->inputs);

	for (uint32_t i = 0; !ret && i < reader->outputs.count; i++)
		if (!is_defined(reader, reader->outputs.items[i]))
			give_storage(reader, reader->outputs.items[i], false);
	for (int32_t i = 0; !ret && i < (int32_t)reader->graph->tensor_count; i++)
		if (values_is_declared_state(&flow->tensors[i]))
			ret = define_for_reading(reader, i);
	return ret;
}

static int define_interface(struct reader *reader)
{
	int ret = list_values(reader, &reader->inputs, reader->flow->method->outputs);

	for (uint32_t i = 0; !ret && i < reader->inputs.count; i++) {
		reader->flow->tensors[reader->inputs.items[i]].is_output = true;
		ret = define_for_reading(reader, reader->inputs.items[i]);
	}
	if (!ret)
		ret = list_values(reader, &reader->outputs, reader->flow->method->inputs);
	return ret ? ret :
		     ir_set_interface(reader->graph, reader->outputs.items, reader->outputs.count,
				      reader->inputs.items, reader->inputs.count, reader->error);
}

static int allocate_tables(struct reader *reader)
{
	const struct pte_method *method = reader->flow->method;
	struct ir_graph *graph = reader->graph;
	size_t tensors = graph->tensor_count + 1;

	reader->flow->nodes =
		ir_alloc(graph, tensors + method->instruction_count, sizeof(struct flow_node));
	reader->flow->storages = ir_alloc(graph, tensors, sizeof(struct storage));
	reader->place_of = values_find_places(reader->flow);
	reader->varying = ir_alloc(graph, method->values.count + 1, sizeof(bool));
	reader->result_of = ir_alloc(graph, tensors, sizeof(uint32_t));
	reader->read_by = ir_alloc(graph, tensors, sizeof(uint32_t));
	reader->kernel_names =
		ir_alloc(graph, method->operators.count + 1, sizeof(struct kernel_name));
	if (!reader->flow->nodes || !reader->flow->storages || !reader->place_of ||
	    !reader->varying || !reader->result_of || !reader->read_by || !reader->kernel_names)
		return out_of_memory(reader->error);
	return 0;
}

static int read_method(struct reader *reader)
{
	const struct pte_method *method = reader->flow->method;
	int ret = values_read_tensors(reader->flow, reader->error);

	if (!ret)
		ret = allocate_tables(reader);
	if (!ret)
		ret = define_inputs_and_state(reader);
	for (; !ret && reader->position < method->instruction_count; reader->position++)
		ret = read_instruction(reader, &method->instructions[reader->position]);
	if (!ret)
		ret = define_interface(reader);
	if (ret)
		return ret;
	if (method->chain_count != 1)
		obstruct(reader, "does not have exactly one chain of instructions");
	return dataflow_find_uses(reader->flow, reader->error);
}

int dataflow_read(const struct pte_program *program, const struct pte_method *method,
		  struct ir_graph *graph, uint64_t *operands, struct dataflow *flow,
		  struct neutron_error *error)
{
	struct reader reader = {
		.flow = flow,
		.graph = graph,
		.operands = operands,
		.error = error,
		.view_name = { .name = ELIDED_VIEW, .label = "aten_view_copy_default" },
	};
	int ret;

	*flow = (struct dataflow){ .program = program, .method = method, .graph = graph };
	ret = read_method(&reader);
	free(reader.inputs.items);
	free(reader.outputs.items);
	if (!ret)
		ret = fb_check(&program->reader, error);
	return ret ? failure_in(error, ret, "method \"%s\"", method->name) : 0;
}
