/* SPDX-License-Identifier: MIT */
/* The tables of a .pte as copy.h wants them, by ExecuTorch 1.6.0's schema. */
#ifndef COMPILER_PTE_SCHEMA_H
#define COMPILER_PTE_SCHEMA_H

#include "compiler/copy.h"

struct table_layout schema_program_child(unsigned int id, uint8_t type);
struct table_layout schema_plan_child(unsigned int id, uint8_t type);
struct table_layout schema_value_child(unsigned int id, uint8_t type);
struct table_layout schema_tensor_child(unsigned int id, uint8_t type);

#endif
