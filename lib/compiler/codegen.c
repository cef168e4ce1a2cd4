// SPDX-License-Identifier: MIT
#include "compiler/codegen.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "compiler/constants.h"
#include "compiler/lower.h"
#include "ir/memory.h"
#include "format/limits.h"

_Static_assert(LIMIT_GRAPH_TENSORS <= ISA_MAX_TENSORS, "every partition fits a program");

#define SCRATCH_ALIGNMENT 64
#define MAX_SCRATCH_BYTES (1u << 30)
/* Of all programs together. */
#define MAX_WEIGHTS_BYTES (1u << 30)
/* To TensorFlow Lite an empty buffer is no constant. */
#define MIN_WEIGHTS_BYTES 16

/* Where a computed tensor lies while the present partition runs. */
struct place {
	enum isa_space space;
	uint32_t index; /* among the inputs, the outputs or the scratch blocks */
};

struct generator {
	const struct ir_graph *graph;
	bool profile;
	struct place *places; /* for each tensor */
	struct memory_block *blocks;
	uint64_t weights_left;

	const struct partition *partition;
	uint32_t input_bytes[ISA_MAX_TENSORS], output_bytes[ISA_MAX_TENSORS];
	struct constant_pool constants;
	struct arena tables;
	struct isa_encoder encoder;
};

static const struct ir_node *node_at(const struct generator *g, uint32_t step)
{
	return &g->graph->nodes[g->partition->nodes[step]];
}

static void place_tensors(struct generator *g, const int32_t *tensors, uint32_t count,
			  enum isa_space space, uint32_t *bytes)
{
	for (uint32_t i = 0; i < count; i++) {
		g->places[tensors[i]] = (struct place){ space, i };
		bytes[i] = (uint32_t)ir_tensor_bytes(&g->graph->tensors[tensors[i]]);
	}
}

/* A reshape needs no instruction unless its result has to be in an output's memory. */
static bool is_view(const struct generator *g, const struct ir_node *node)
{
	return (node->op == IR_RESHAPE || node->op == IR_SQUEEZE || node->op == IR_EXPAND_DIMS) &&
	       (g->places[node->outputs[0]].space != ISA_OUTPUT ||
		!memcmp(&g->places[node->outputs[0]], &g->places[node->inputs[0]],
			sizeof(struct place)));
}

/* Give a block to each result that has no place yet, and return how many there are. */
static uint32_t find_blocks(struct generator *g)
{
	uint32_t count = 0;

	for (uint32_t step = 0; step < g->partition->node_count; step++) {
		const struct ir_node *node = node_at(g, step);

		for (uint32_t i = 0; i < node->input_count; i++)
			if (node->inputs[i] != IR_NONE &&
			    g->places[node->inputs[i]].space == ISA_SCRATCH)
				g->blocks[g->places[node->inputs[i]].index].last = step;
		if (is_view(g, node))
			g->places[node->outputs[0]] = g->places[node->inputs[0]];
		for (uint32_t i = 0; i < node->output_count; i++) {
			if (g->places[node->outputs[i]].space != ISA_ABSENT)
				continue;
			g->places[node->outputs[i]] = (struct place){ ISA_SCRATCH, count };
			g->blocks[count++] = (struct memory_block){
				.size = ir_tensor_bytes(ir_output(g->graph, node, i)),
				.first = step,
				.last = step,
			};
		}
	}
	return count;
}

static int plan_memory(struct generator *g, struct npu_program *program,
		       struct neutron_error *error)
{
	const struct partition *partition = g->partition;
	uint64_t total;
	int ret;

	place_tensors(g, partition->inputs, partition->input_count, ISA_INPUT, g->input_bytes);
	place_tensors(g, partition->outputs, partition->output_count, ISA_OUTPUT, g->output_bytes);
	ret = memory_plan(g->blocks, find_blocks(g), SCRATCH_ALIGNMENT, &total, error);
	if (ret)
		return ret;
	if (total > MAX_SCRATCH_BYTES)
		return failure(
			error, -E2BIG,
			"it needs %llu MiB of scratch memory, and the limit is %u; export the model for a smaller input",
			(unsigned long long)total >> 20, MAX_SCRATCH_BYTES >> 20);
	program->scratch_bytes = (uint32_t)total;
	return 0;
}

static void locate(const struct generator *g, int32_t tensor, struct isa_operand *operand)
{
	struct place place = g->places[tensor];

	operand->space = place.space;
	if (place.space == ISA_SCRATCH)
		operand->offset = (uint32_t)g->blocks[place.index].offset;
	else
		operand->index = place.index;
}

static int emit(struct generator *g, const struct ir_node *node, struct neutron_error *error)
{
	struct lowered_node lowered;
	struct isa_instruction *instruction = &lowered.instruction;
	int ret = lower_node(g->graph, node, &lowered, error);

	if (ret)
		return ret;
	for (uint32_t i = 0; i < instruction->input_count; i++) {
		struct lowered_input *input = &lowered.inputs[i];

		if (input->constant == lowered.table) {
			void *table = arena_alloc(&g->tables, input->size, 1);

			if (!table)
				return out_of_memory(error);
			input->constant = memcpy(table, lowered.table, input->size);
		}
		if (input->constant) {
			instruction->inputs[i].space = ISA_WEIGHTS;
			instruction->inputs[i].offset = (uint32_t)constant_pool_add(
				&g->constants, input->constant, input->size);
		} else if (input->tensor != IR_NONE) {
			locate(g, input->tensor, &instruction->inputs[i]);
		}
	}
	if (g->constants.size > g->weights_left)
		return failure(error, -E2BIG, "the weights are over the limit of %u MiB",
			       MAX_WEIGHTS_BYTES >> 20);
	for (uint32_t i = 0; i < node->output_count; i++)
		locate(g, node->outputs[i], &instruction->outputs[i]);
	return isa_encoder_add(&g->encoder, instruction, error);
}

static int finish(struct generator *g, struct npu_program *program, struct neutron_error *error)
{
	struct isa_sizes sizes = {
		.input_count = g->partition->input_count,
		.output_count = g->partition->output_count,
		.input_bytes = g->input_bytes,
		.output_bytes = g->output_bytes,
		.weights_bytes = (uint32_t)MAX(g->constants.size, MIN_WEIGHTS_BYTES),
		.scratch_bytes = program->scratch_bytes,
		.profile_bytes =
			g->profile ? g->encoder.instruction_count * ISA_PROFILE_RECORD_BYTES : 0,
	};

	g->weights_left -= g->constants.size;
	program->profile_bytes = sizes.profile_bytes;
	program->weights_bytes = sizes.weights_bytes;
	program->weights = calloc(sizes.weights_bytes, 1);
	if (!program->weights)
		return out_of_memory(error);
	constant_pool_write(&g->constants, program->weights);
	return isa_encoder_finish(&g->encoder, &sizes, &program->microcode,
				  &program->microcode_bytes, error);
}

static int generate(struct generator *g, struct npu_program *program, struct neutron_error *error)
{
	size_t constants = 0;
	int ret;

	/* Each input may be a constant, and a filter brings its scales. */
	for (uint32_t step = 0; step < g->partition->node_count; step++)
		constants += node_at(g, step)->input_count + 1;
	g->encoder = (struct isa_encoder){ 0 };
	ret = constant_pool_init(&g->constants, constants, error);
	if (!ret)
		ret = plan_memory(g, program, error);
	program->positions = calloc(g->partition->node_count, sizeof(*program->positions));
	if (!ret && !program->positions)
		ret = out_of_memory(error);
	for (uint32_t step = 0; !ret && step < g->partition->node_count; step++) {
		if (is_view(g, node_at(g, step)))
			continue;
		ret = emit(g, node_at(g, step), error);
		program->positions[program->instruction_count++] = node_at(g, step)->position;
	}
	if (!ret)
		ret = finish(g, program, error);
	isa_encoder_release(&g->encoder);
	constant_pool_release(&g->constants);
	arena_release(&g->tables);
	return ret;
}

int codegen_programs(const struct ir_graph *graph, const struct partitioning *partitioning,
		     bool profile, struct npu_program **programs, struct neutron_error *error)
{
	struct generator g = {
		.graph = graph,
		.profile = profile,
		.places = calloc(graph->tensor_count + 1, sizeof(*g.places)),
		.blocks = calloc(graph->tensor_count + 1, sizeof(*g.blocks)),
		.weights_left = MAX_WEIGHTS_BYTES,
	};
	int ret = 0;

	*programs = calloc(partitioning->count + 1, sizeof(**programs));
	if (!g.places || !g.blocks || !*programs)
		ret = out_of_memory(error);
	for (uint32_t i = 0; !ret && i < partitioning->count; i++) {
		g.partition = &partitioning->partitions[i];
		ret = generate(&g, &(*programs)[i], error);
		if (ret)
			error_prepend(error, "graph %u", i);
	}
	free(g.places);
	free(g.blocks);
	return ret;
}

void codegen_free(struct npu_program *programs, uint32_t count)
{
	for (uint32_t i = 0; programs && i < count; i++) {
		free(programs[i].microcode);
		free(programs[i].weights);
		free(programs[i].positions);
	}
	free(programs);
}
