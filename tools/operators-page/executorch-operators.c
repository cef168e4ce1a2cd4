// SPDX-License-Identifier: MIT
/* Print the manual's list of ExecuTorch operators. */
#include <stdio.h>
#include <string.h>

#include "compiler/compiler.h"
#include "ir/pte/bind.h"

static const char introduction[] =
	".. SPDX-License-Identifier: MIT\n"
	".. Written by \"make operators-page\" from lib/compiler/pte/operators.c.\n"
	"\n"
	"Supported ExecuTorch operators\n"
	"==============================\n"
	"\n"
	"These are the operators of a ``.pte`` that can be delegated. One that is not listed, or that\n"
	"breaks a rule, stays on the host, and ``neutronctl compile`` gives that rule as the reason. What an\n"
	"operator is lowered to must also meet the rules in :doc:`operators`. The rules for NXP's targets\n"
	"follow ExecuTorch 1.6.0; :doc:`executorch` lists the differences.\n"
	"\n"
	"Squeeze and unsqueeze count as ``view_copy``, and every split as ``split_with_sizes_copy``. ``pad``\n"
	"is a reflection padding that was not decomposed, and ``index.Tensor`` covers one that was.\n"
	"``table`` stands for any function of one quantised tensor. It may be made of the pointwise kernels\n"
	"that are listed below, and of single numbers.\n"
	"\n"
	".. list-table::\n"
	"   :header-rows: 1\n"
	"   :widths: 1 2 2\n"
	"\n"
	"   * - Operator\n"
	"     - Rules for every target\n"
	"     - Further rules for NXP's targets\n";

static const char host_introduction[] =
	"\n"
	".. _pte-host:\n"
	"\n"
	"Kernels on the host\n"
	"-------------------\n"
	"\n"
	"``neutronctl run`` and libneutron-runner have these kernels for what is not delegated. Their tensors\n"
	"may have any dim order. Of a kernel with several results, only a split may have more than its first\n"
	"one used.\n";

/* Overloads of one kernel are neighbours in the table, and are listed as one. */
static void print_kernels(const char *heading, bool pointwise)
{
	char previous[64] = "", name[64];
	int column = 0;

	printf("\n%s", heading);
	for (size_t i = 0; aten_kernel_at(i); i++) {
		const struct aten_kernel *kernel = aten_kernel_at(i);
		const char *start = strrchr(kernel->name, ':') + 1;
		bool is_pointwise = kernel->formula && kernel->id != ATEN_BATCH_NORM &&
				    kernel->id != ATEN_QUANTIZE && !aten_is_dequantize(kernel->id);

		snprintf(name, sizeof(name), "%.*s", (int)strcspn(start, "."), start);
		if (!pte_can_bind(kernel) || is_pointwise != pointwise || !strcmp(name, previous))
			continue;
		if (column)
			putchar(',');
		if (!column || column + strlen(name) > 92)
			column = printf("\n  ");
		column += printf(" ``%s``", name) + 1;
		memcpy(previous, name, sizeof(previous));
	}
	puts(".");
}

static void print_rules(unsigned int op, bool nxp_only)
{
	if (!pte_supported_rule(op, nxp_only, 0))
		puts("     -");
	for (unsigned int i = 0; pte_supported_rule(op, nxp_only, i); i++)
		printf("%s* %s\n", i ? "       " : "     - ", pte_supported_rule(op, nxp_only, i));
}

int main(void)
{
	fputs(introduction, stdout);
	for (unsigned int op = 0; !op || pte_supported_name(op); op++) {
		if (op)
			printf("   * - ``%s``\n", pte_supported_name(op));
		else
			puts("   * - Every operator");
		print_rules(op, false);
		print_rules(op, true);
	}
	fputs(host_introduction, stdout);
	print_kernels("Pointwise, for any type but float16", true);
	print_kernels("Others; those that compute do so in float32", false);
	return fflush(stdout) ? 1 : 0;
}
