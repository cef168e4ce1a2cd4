// SPDX-License-Identifier: MIT
#include "compiler/pte/schema.h"

#include "format/pte.h"

static struct table_layout leaf(const char *fields)
{
	return (struct table_layout){ fields, NULL };
}

static struct table_layout allocation(unsigned int id, uint8_t type)
{
	return leaf("...");
}

struct table_layout schema_tensor_child(unsigned int id, uint8_t type)
{
	return id == PTE_TENSOR_ALLOCATION_INFO ? allocation(id, type) : leaf(".s...");
}

struct table_layout schema_value_child(unsigned int id, uint8_t type)
{
	switch (type) {
	case PTE_VALUE_INT:
	case PTE_VALUE_BOOL:
	case PTE_VALUE_DOUBLE:
		return leaf(".");
	case PTE_VALUE_TENSOR:
		return (struct table_layout){ "..41..t..t", schema_tensor_child };
	case PTE_VALUE_STRING:
		return leaf("s");
	case PTE_VALUE_INT_LIST:
	case PTE_VALUE_DOUBLE_LIST:
		return leaf("8");
	case PTE_VALUE_BOOL_LIST:
		return leaf("1");
	case PTE_VALUE_TENSOR_LIST:
	case PTE_VALUE_OPTIONAL_TENSOR_LIST:
		return leaf("4");
	default:
		return leaf("");
	}
}

static struct table_layout scratch(unsigned int id, uint8_t type)
{
	return (struct table_layout){ "t.", allocation };
}

static struct table_layout instruction_child(unsigned int id, uint8_t type)
{
	if (type == PTE_DELEGATE_CALL)
		return (struct table_layout){ ".4T", scratch };
	return leaf(type == PTE_KERNEL_CALL ? ".4" : "..");
}

static struct table_layout frame(unsigned int id, uint8_t type)
{
	return leaf("s.ss");
}

static struct table_layout chain_child(unsigned int id, uint8_t type)
{
	if (id == PTE_CHAIN_INSTRUCTIONS)
		return (struct table_layout){ ".u", instruction_child };
	return (struct table_layout){ "T", frame };
}

static struct table_layout delegate_child(unsigned int id, uint8_t type)
{
	return leaf(id == PTE_DELEGATE_PROCESSED ? ".." : "s1");
}

struct table_layout schema_plan_child(unsigned int id, uint8_t type)
{
	switch (id) {
	case PTE_PLAN_CONTAINER_META_TYPE:
	case PTE_PLAN_OPERATORS:
		return leaf("ss");
	case PTE_PLAN_VALUES:
		return (struct table_layout){ ".u", schema_value_child };
	case PTE_PLAN_CHAINS:
		return (struct table_layout){ "44TT", chain_child };
	case PTE_PLAN_DELEGATES:
		return (struct table_layout){ "stT", delegate_child };
	default:
		return leaf("...");
	}
}

struct table_layout schema_program_child(unsigned int id, uint8_t type)
{
	switch (id) {
	case PTE_PROGRAM_EXECUTION_PLAN:
		return (struct table_layout){ "stT44TTT8T", schema_plan_child };
	case PTE_PROGRAM_BACKEND_DELEGATE_DATA:
		return leaf("1");
	case PTE_PROGRAM_MUTABLE_DATA_SEGMENTS:
		return leaf(".8");
	default:
		return leaf("s.");
	}
}
