// SPDX-License-Identifier: MIT
/* A method with its delegate calls, and with only the values and operators that it still needs. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "compiler/pte/arenas.h"
#include "compiler/pte/schema.h"
#include "ir/pte/values.h"
#include "compiler/pte/writer.h"
#include "format/float_argument.h"

struct rewrite {
	struct writer *writer;
	struct builder *builder;
	const struct schedule *schedule;
	const struct dataflow *flow;
	const struct pte_method *method;
	struct arenas arenas;
	uint32_t next_scratch;
	/* 0 for what is dropped; otherwise 1 + the new index, once they are numbered. */
	uint32_t *values, *operators;
};

static void keep_values(const struct rewrite *r, struct fb_vector indices)
{
	for (uint32_t i = 0; i < indices.count; i++) {
		int32_t index = fb_i32_at(indices, i);
		struct fb_vector items = values_list_items(pte_value(r->method, index));

		r->values[index] = 1;
		for (uint32_t item = 0; item < items.count; item++)
			if (values_list_item(items, item) >= 0)
				r->values[values_list_item(items, item)] = 1;
	}
}

static void number(uint32_t *kept, uint32_t count)
{
	for (uint32_t i = 0, next = 1; i < count; i++)
		if (kept[i])
			kept[i] = next++;
}

static const struct pte_instruction *instruction_of(const struct rewrite *r,
						    const struct step *step)
{
	return step->call ? NULL : r->flow->nodes[step->node].instruction;
}

static void choose_what_to_keep(const struct rewrite *r)
{
	const struct flow_tensor *tensors = r->flow->tensors;

	keep_values(r, r->method->inputs);
	keep_values(r, r->method->outputs);
	for (uint32_t i = 0; i < r->flow->graph->tensor_count; i++)
		r->values[tensors[i].value] |= values_is_declared_state(&tensors[i]);
	for (uint32_t n = 0; n < r->schedule->step_count; n++) {
		const struct step *step = &r->schedule->steps[n];
		const struct pte_instruction *instruction = instruction_of(r, step);

		for (uint32_t i = 0; step->call && i < step->input_count + step->output_count; i++)
			r->values[tensors[step->call->arguments[i]].value] = 1;
		if (instruction)
			keep_values(r, instruction->args);
		if (instruction && instruction->type == PTE_KERNEL_CALL)
			r->operators[instruction->index] = 1;
	}
	number(r->values, r->method->values.count);
	number(r->operators, r->method->operators.count);
}

/* A vector of value indices of either width, renumbered. */
static builder_ref write_indices(const struct rewrite *r, struct fb_vector indices)
{
	uint8_t *renumbered = malloc((size_t)indices.count * indices.element_size + 1);
	builder_ref vector;

	if (!renumbered) {
		builder_fail(r->builder, -ENOMEM);
		return 0;
	}
	for (uint32_t i = 0; i < indices.count; i++) {
		int64_t index = values_list_item(indices, i);

		if (index >= 0 && index < r->method->values.count)
			index = (int64_t)r->values[index] - 1;
		memcpy(renumbered + (size_t)i * indices.element_size, &index, indices.element_size);
	}
	vector = builder_vector(r->builder, renumbered, indices.count,
				MAX(indices.element_size, sizeof(int32_t)));
	free(renumbered);
	return vector;
}

static builder_ref write_allocation(const struct rewrite *r, struct fb_table old, uint64_t offset)
{
	struct builder_fields fields = { 0 };

	if (!old.position)
		return 0;
	fields_set(&fields, PTE_ALLOCATION_MEMORY_ID, 4, fb_u32(old, PTE_ALLOCATION_MEMORY_ID, 0));
	fields_set(&fields, PTE_ALLOCATION_OFFSET_LOW, 4, (uint32_t)offset);
	fields_set(&fields, PTE_ALLOCATION_OFFSET_HIGH, 4, offset >> 32);
	return builder_table(r->builder, &fields);
}

static builder_ref write_tensor(const struct rewrite *r, const struct flow_tensor *tensor)
{
	struct fb_table table = tensor->stored.table;
	struct builder_fields fields = copy_fields(
		r->builder, table, (struct table_layout){ "..41..-..t", schema_tensor_child });

	writer_keep_constant(r->writer, tensor);
	if (tensor->storage != IR_NONE)
		fields_set_ref(&fields, PTE_TENSOR_ALLOCATION_INFO,
			       write_allocation(r, fb_table(table, PTE_TENSOR_ALLOCATION_INFO),
						r->arenas.offsets[tensor->storage]));
	return builder_table(r->builder, &fields);
}

static builder_ref write_content(const struct rewrite *r, uint32_t index)
{
	struct pte_value value = pte_value(r->method, index);
	struct fb_vector items = values_list_items(value);
	struct builder_fields fields = { 0 };

	if (value.type == PTE_VALUE_TENSOR)
		return write_tensor(r, &r->flow->tensors[r->flow->tensor_of_value[index]]);
	if (!items.count)
		return copy_table(r->builder, value.table, schema_value_child(0, value.type));
	fields_set_ref(&fields, PTE_CONTENT, write_indices(r, items));
	return builder_table(r->builder, &fields);
}

static void add_union(const struct rewrite *r, struct builder_list *list, uint8_t type,
		      builder_ref table)
{
	struct builder_fields fields = { 0 };

	fields_set(&fields, PTE_UNION_TYPE, 1, type);
	fields_set_ref(&fields, PTE_UNION_TABLE, table);
	builder_list_add(r->builder, list, &fields);
}

static builder_ref write_values(const struct rewrite *r)
{
	struct builder_list list = { 0 };

	for (uint32_t i = 0; i < r->method->values.count && !r->builder->status; i++)
		if (r->values[i])
			add_union(r, &list, pte_value(r->method, i).type, write_content(r, i));
	return builder_list_end(r->builder, &list);
}

static builder_ref write_scratch(struct rewrite *r, struct fb_vector areas)
{
	struct builder_list list = { 0 };

	if (!areas.count)
		return 0;
	for (uint32_t i = 0; i < areas.count; i++) {
		struct fb_table area = fb_table_at(areas, i);
		struct builder_fields fields =
			copy_fields(r->builder, area, (struct table_layout){ "-.", NULL });

		fields_set_ref(&fields, PTE_SCRATCH_ALLOCATION,
			       write_allocation(r, fb_table(area, PTE_SCRATCH_ALLOCATION),
						r->arenas.offsets[r->next_scratch++]));
		builder_list_add(r->builder, &list, &fields);
	}
	return builder_list_end(r->builder, &list);
}

static builder_ref write_host_call(struct rewrite *r, const struct step *step)
{
	const struct pte_instruction *call = instruction_of(r, step);
	bool is_kernel = call->type == PTE_KERNEL_CALL;
	struct builder_fields fields = copy_fields(
		r->builder, call->table, (struct table_layout){ is_kernel ? "--" : "---", NULL });

	fields_set(&fields, PTE_CALL_INDEX, 4,
		   is_kernel ? r->operators[call->index] - 1 : call->index);
	fields_set_ref(&fields, PTE_CALL_ARGS, write_indices(r, call->args));
	if (!is_kernel)
		fields_set_ref(&fields, PTE_CALL_SCRATCH,
			       write_scratch(r, step_scratch(r->flow, step)));
	return builder_table(r->builder, &fields);
}

static builder_ref write_neutron_call(const struct rewrite *r, const struct step *step)
{
	uint32_t arguments[2 * PACK_MAX_TENSORS], count = step->input_count + step->output_count;
	struct builder_fields fields = { 0 };

	for (uint32_t i = 0; i < count; i++)
		arguments[i] = r->values[r->flow->tensors[step->call->arguments[i]].value] - 1;
	fields_set(&fields, PTE_CALL_INDEX, 4,
		   r->method->delegate_count + (step->call - r->schedule->calls));
	fields_set_ref(&fields, PTE_CALL_ARGS,
		       builder_vector(r->builder, arguments, count, sizeof(arguments[0])));
	return builder_table(r->builder, &fields);
}

/* Stack traces are for each instruction of the source, so they do not carry over. */
static builder_ref write_chains(struct rewrite *r, builder_ref inputs, builder_ref outputs)
{
	struct builder_list instructions = { 0 }, chains = { 0 };
	struct builder_fields chain = { 0 };

	for (uint32_t i = 0; i < r->schedule->step_count; i++) {
		const struct step *step = &r->schedule->steps[i];

		if (step->call)
			add_union(r, &instructions, PTE_DELEGATE_CALL, write_neutron_call(r, step));
		else if (instruction_of(r, step))
			add_union(r, &instructions, instruction_of(r, step)->type,
				  write_host_call(r, step));
	}
	fields_set_ref(&chain, PTE_CHAIN_INPUTS, inputs);
	fields_set_ref(&chain, PTE_CHAIN_OUTPUTS, outputs);
	fields_set_ref(&chain, PTE_CHAIN_INSTRUCTIONS, builder_list_end(r->builder, &instructions));
	builder_list_add(r->builder, &chains, &chain);
	return builder_list_end(r->builder, &chains);
}

static void add_copy(const struct rewrite *r, struct builder_list *list, struct fb_table table,
		     unsigned int plan_field)
{
	struct builder_fields fields =
		copy_fields(r->builder, table, schema_plan_child(plan_field, 0));

	builder_list_add(r->builder, list, &fields);
}

static builder_ref write_operators(const struct rewrite *r)
{
	struct builder_list list = { 0 };

	for (uint32_t i = 0; i < r->method->operators.count; i++)
		if (r->operators[i])
			add_copy(r, &list, fb_table_at(r->method->operators, i),
				 PTE_PLAN_OPERATORS);
	return builder_list_end(r->builder, &list);
}

static void add_spec(struct builder *builder, struct builder_list *list, const char *key,
		     const char *value)
{
	struct builder_fields fields = { 0 };

	fields_set_ref(&fields, PTE_SPEC_KEY, builder_string(builder, key, strlen(key)));
	fields_set_ref(&fields, PTE_SPEC_VALUE, builder_vector(builder, value, strlen(value), 1));
	builder_list_add(builder, list, &fields);
}

static const char *python_bool(bool value)
{
	return value ? "True" : "False";
}

static builder_ref write_specs(const struct rewrite *r, const struct delegate_call *call)
{
	const struct pte_compile_options *pte = r->writer->options->pte;
	const char *const specs[][2] = {
		{ "output_format", pte->output_format },
		{ "compile_flags", pte->compile_flags },
		{ "target", r->writer->options->target },
		{ "operators_not_to_delegate", pte->operators_not_to_delegate },
		{ "use_neutron_for_format_conversion", python_bool(!pte->host_format_conversion) },
		{ "fetch_constants_to_sram", python_bool(pte->fetch_constants_to_sram) },
		{ "dump_kernel_selection_code", python_bool(pte->dump_kernel_selection_code) },
	};
	uint32_t inputs = call->edges.input_count;
	struct builder_list list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		add_spec(r->builder, &list, specs[i][0], specs[i][1]);
	if (call->step_names)
		add_spec(r->builder, &list, "step_names", call->step_names);
	for (uint32_t i = 0; i < inputs + call->edges.output_count; i++) {
		struct neutron_quantization quantization = affine_quantization(call->fused[i]);
		struct float_argument_spec spec;

		if (quantization.scale == 0)
			continue;
		spec = float_argument_write(i < inputs, i < inputs ? i : i - inputs, &quantization);
		add_spec(r->builder, &list, spec.key, spec.value);
	}
	return builder_list_end(r->builder, &list);
}

static builder_ref write_delegates(const struct rewrite *r)
{
	struct builder_list list = { 0 };

	for (uint32_t i = 0; i < r->method->delegate_count; i++)
		add_copy(r, &list, r->method->delegates[i].table, PTE_PLAN_DELEGATES);
	for (uint32_t i = 0; i < r->schedule->call_count; i++) {
		const struct delegate_call *call = &r->schedule->calls[i];
		struct builder_fields delegate = { 0 }, processed = { 0 };

		fields_set(&processed, PTE_PROCESSED_LOCATION, 1, PTE_LOCATION_SEGMENT);
		fields_set(&processed, PTE_PROCESSED_INDEX, 4, r->writer->segment_count);
		r->writer->segments[r->writer->segment_count++] = call->payload;
		fields_set_ref(&delegate, PTE_DELEGATE_ID,
			       builder_string(r->builder, PTE_NEUTRON_BACKEND,
					      strlen(PTE_NEUTRON_BACKEND)));
		fields_set_ref(&delegate, PTE_DELEGATE_PROCESSED,
			       builder_table(r->builder, &processed));
		fields_set_ref(&delegate, PTE_DELEGATE_COMPILE_SPECS, write_specs(r, call));
		builder_list_add(r->builder, &list, &delegate);
	}
	return builder_list_end(r->builder, &list);
}

int writer_rewrite_method(struct writer *writer, const struct schedule *schedule,
			  struct builder_fields *plan, struct neutron_error *error)
{
	const struct dataflow *flow = schedule->analysis.flow;
	struct rewrite r = {
		.writer = writer,
		.builder = &writer->builder,
		.schedule = schedule,
		.flow = flow,
		.method = flow->method,
		.next_scratch = flow->storage_count,
		.values = ir_alloc(flow->graph, flow->method->values.count, sizeof(uint32_t)),
		.operators = ir_alloc(flow->graph, flow->method->operators.count, sizeof(uint32_t)),
	};
	builder_ref inputs, outputs;
	int ret = r.values && r.operators ? 0 : out_of_memory(error);

	ret = ret ?: arenas_plan(schedule, &r.arenas, error);
	if (ret)
		return ret;
	choose_what_to_keep(&r);

	*plan = copy_fields(r.builder, r.method->table,
			    (struct table_layout){ "st-------T", schema_plan_child });
	inputs = write_indices(&r, r.method->inputs);
	outputs = write_indices(&r, r.method->outputs);
	fields_set_ref(plan, PTE_PLAN_VALUES, write_values(&r));
	fields_set_ref(plan, PTE_PLAN_INPUTS, inputs);
	fields_set_ref(plan, PTE_PLAN_OUTPUTS, outputs);
	fields_set_ref(plan, PTE_PLAN_CHAINS, write_chains(&r, inputs, outputs));
	fields_set_ref(plan, PTE_PLAN_OPERATORS, write_operators(&r));
	fields_set_ref(plan, PTE_PLAN_DELEGATES, write_delegates(&r));
	fields_set_ref(plan, PTE_PLAN_NON_CONST_BUFFER_SIZES,
		       builder_vector(r.builder, r.arenas.sizes, r.arenas.count, sizeof(int64_t)));
	return 0;
}
