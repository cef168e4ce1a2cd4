// SPDX-License-Identifier: MIT
/* Print the manual's list of operators. */
#include <stdio.h>

#include "compiler/compiler.h"

static const char introduction[] =
	".. SPDX-License-Identifier: MIT\n"
	".. Written by \"make operators-page\" from lib/compiler/operators.c.\n"
	"\n"
	"Supported operators\n"
	"===================\n"
	"\n"
	"These are the TensorFlow Lite operators of the ``virt`` target. One that is not listed, or that\n"
	"breaks a rule, stays on the host, and ``neutronctl compile`` gives that rule as the reason.\n"
	":doc:`virt-isa` says what makes an instruction valid. NXP's converter has lists of its own for\n"
	"its targets.\n"
	"\n"
	"Weights may have one scale, or one for each output channel. Operators with two inputs broadcast.\n"
	"\n"
	"Rules for every operator\n"
	"------------------------\n"
	"\n";

static const char table_heading[] = "\n"
				    "Rules for each operator\n"
				    "-----------------------\n"
				    "\n"
				    ".. list-table::\n"
				    "   :header-rows: 1\n"
				    "\n"
				    "   * - Operator\n"
				    "     - Rules\n";

static void print_rules(const struct constraint *const *rules, const char *first_indent,
			const char *indent)
{
	for (size_t i = 0; rules[i]; i++)
		printf("%s* %s\n", i ? indent : first_indent, rules[i]->sentence);
}

int main(void)
{
	fputs(introduction, stdout);
	print_rules(operator_common_constraints(), "", "");
	fputs(table_heading, stdout);
	for (enum ir_op op = 0; op < IR_OP_COUNT; op++) {
		if (!operator_constraints(op))
			continue;
		printf("   * - ``%s``\n", ir_op_name(op));
		print_rules(operator_constraints(op), "     - ", "       ");
	}
	return fflush(stdout) ? 1 : 0;
}
