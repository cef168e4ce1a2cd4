// SPDX-License-Identifier: MIT
/* No importer binds a step to an operator yet, so nothing reaches these. */
#include <stdlib.h>

#include "ops/ops.h"

/* NOLINTBEGIN */
#define UNREACHED(declaration)            \
	__attribute__((weak)) declaration \
	{                                 \
		abort();                  \
	}

/* NOLINTEND */
UNREACHED(uint64_t op_work(const struct op *op))
UNREACHED(void op_free(struct op_prepared *prepared))
UNREACHED(size_t op_scratch_bytes(const struct op_prepared *prepared))
UNREACHED(int op_prepare(const struct op *op, struct op_prepared **prepared,
			 struct neutron_error *error))
UNREACHED(int op_evaluate(const struct op *op, const void *const *inputs, void *const *outputs,
			  struct neutron_error *error))
UNREACHED(int op_table_input(const struct op *op))
UNREACHED(int op_tabulate(const struct op *op, void *table, struct neutron_error *error))
UNREACHED(bool op_for_each_copy(const struct op *op, op_copy_fn *visit, void *cookie))
