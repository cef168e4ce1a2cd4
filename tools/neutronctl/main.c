// SPDX-License-Identifier: MIT
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "neutronctl/command.h"
#include "neutronctl/verbs/verbs.h"

static const struct verb *const verbs[] = {
	&list_verb,	&inspect_verb, &run_verb,  &bench_verb,	 &top_verb,
	&selftest_verb, &compile_verb, &pack_verb, &unpack_verb, &compare_verb,
};

static void print_help(void)
{
	puts("Usage: neutronctl VERB [OPTION...]\n\n"
	     "Compile, inspect, run and measure models on NXP's eIQ Neutron NPU.\n\nVerbs:");
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		printf("  %-10s %s\n", verbs[i]->name, verbs[i]->summary);
	puts("\n'neutronctl VERB --help' describes a verb; 'neutronctl --version' gives the release.\n"
	     "Exit status: 0 done, 1 failed, 2 wrong usage.");
}

static const struct verb *find_verb(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (!strcmp(verbs[i]->name, name))
			return verbs[i];
	usage_error(NULL, "unknown %s '%s'", name[0] == '-' ? "option" : "verb", name);
}

static int start_verb(const char *name, int argc, char **argv)
{
	struct neutron_error error = { "failed" };

	if (!find_verb(name)->main(argc, argv, &error))
		return EXIT_SUCCESS;
	command_warn("%s", error.message);
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;
	bool wants_help;

	/* A file size limit is then an error like a full disk, and is cleaned up after. */
	signal(SIGXFSZ, SIG_IGN);

	if (argc < 2)
		usage_error(NULL, "no verb given");
	wants_help =
		!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");

	if (wants_help && argc > 2)
		status = start_verb(argv[2], 2, (char *[]){ argv[2], "--help", NULL });
	else if (wants_help)
		print_help();
	else if (!strcmp(argv[1], "--version"))
		puts("neutronctl " NEUTRON_VERSION);
	else if (!strcmp(argv[1], "--input")) /* called as NXP's converter is */
		status = start_verb(compile_verb.name, argc, argv);
	else
		status = start_verb(argv[1], argc - 1, argv + 1);
	command_exit(status);
}
