// SPDX-License-Identifier: MIT
/* Print the manual's list of ExecuTorch operators. */
#include <stdio.h>

#include "compiler/compiler.h"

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
	"Squeeze and unsqueeze count as ``view_copy``.\n"
	"\n"
	".. list-table::\n"
	"   :header-rows: 1\n"
	"   :widths: 1 2 2\n"
	"\n"
	"   * - Operator\n"
	"     - Rules for every target\n"
	"     - Further rules for NXP's targets\n";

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
	return fflush(stdout) ? 1 : 0;
}
