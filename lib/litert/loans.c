// SPDX-License-Identifier: MIT
/*
 * Running without copies: a tensor that LiteRT would put in its arena is lent its place in the job
 * buffer, as a custom allocation. This only saves work. Each run compares the addresses, and copies
 * any tensor that lies elsewhere.
 */
#include "litert/delegate.h"

/*
 * Whether the tensor still has the custom allocation that we gave it. LiteRT may point the result of
 * an operator that works in place at that operator's input, and such a tensor is still ours to end.
 */
static bool is_lent(const struct subgraph *subgraph, size_t index)
{
	const struct litert_tensor *tensor = &subgraph->context->tensors[index];
	const struct loan *loan = index < subgraph->tensor_count ? &subgraph->loans[index] : NULL;

	return loan && loan->data && tensor->memory == LITERT_MEMORY_CUSTOM &&
	       (tensor->data == loan->data || loan->is_intermediate);
}

/* Once the application has one, LiteRT checks every custom allocation against its own records. */
static bool has_foreign_allocation(const struct subgraph *subgraph)
{
	for (size_t i = 0; i < subgraph->context->tensor_count; i++)
		if (subgraph->context->tensors[i].memory == LITERT_MEMORY_CUSTOM &&
		    !is_lent(subgraph, i))
			return true;
	return false;
}

void loans_recall(const struct graph_node *node)
{
	struct subgraph *subgraph = node->subgraph;

	for (uint32_t i = 0; i < node->operand_count; i++) {
		const struct operand *operand = &node->operands[i];
		struct litert_tensor *tensor = &subgraph->context->tensors[operand->tensor];
		struct loan *loan = &subgraph->loans[operand->tensor];

		if (loan->data != operand->place)
			continue;
		if (is_lent(subgraph, operand->tensor)) {
			tensor->memory = LITERT_MEMORY_ARENA;
			tensor->data = NULL;
		}
		loan->data = NULL;
	}
}

void loans_grant(const struct graph_node *node)
{
	struct subgraph *subgraph = node->subgraph;

	loans_recall(node);
	if (has_foreign_allocation(subgraph))
		return;
	for (uint32_t i = 0; i < node->operand_count; i++) {
		const struct operand *operand = &node->operands[i];
		struct litert_tensor *tensor = &subgraph->context->tensors[operand->tensor];
		struct loan *loan = &subgraph->loans[operand->tensor];

		/*
		 * In a model with dynamic shapes LiteRT prepares nodes as it runs. A tensor that has
		 * memory by then holds a value, and the application may have kept its address.
		 */
		if (tensor->memory != LITERT_MEMORY_ARENA || tensor->data)
			continue;
		tensor->memory = LITERT_MEMORY_CUSTOM;
		tensor->data = operand->place;
		loan->data = operand->place;
		loan->is_intermediate = loan->is_computed && operand->direction == NEUTRON_INPUT;
	}
}
