/* SPDX-License-Identifier: MIT */
#ifndef IR_PTE_BIND_H
#define IR_PTE_BIND_H

#include "ir/bind.h"
#include "ir/pte/dataflow.h"

/*
 * As ir_bind(), for a node of a .pte that is not a Neutron graph. Outputs that nothing reads may be
 * left out. The operator takes each tensor as it lies in memory, whatever its dim order.
 */
int pte_bind(const struct dataflow *flow, uint32_t node, struct arena *arena,
	     struct ir_binding *binding, struct neutron_error *error);

/* Whether the host has an operator for some uses of a kernel. */
bool pte_can_bind(const struct aten_kernel *kernel);

#endif
