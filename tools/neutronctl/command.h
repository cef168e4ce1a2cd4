/* SPDX-License-Identifier: MIT */
/* The command line of neutronctl, and that of neutron-virtd, which is one verb without a name. */
#ifndef NEUTRONCTL_COMMAND_H
#define NEUTRONCTL_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

#include <neutron/error.h>

#define EXIT_USAGE 2

/* The name that starts each message. */
extern const char *command_program;

/* Words of the command line. The list lives as long as they do, and is not to be freed. */
struct word_list {
	const char **words;
	size_t count;
};

/*
 * Set one of @flag, @bits, @text, @list, @number and @real. An option without @help is another name
 * that --help leaves out. A table of options ends with an empty one.
 */
struct command_option {
	const char *name;
	char letter;
	const char *argument;
	const char *help;
	bool *flag;
	/* The option sets @bit there. */
	unsigned int *bits, bit;
	const char **text;
	/* Collects every use of the option, and the words that follow it. */
	struct word_list *list;
	unsigned int *number;
	/* With these words, ended by NULL, @number is the index of the one that is given. */
	const char *const *choices;
	double *real;
	/* The range of @number or @real. */
	double min, max;
};

/* clang-format off */
#define JSON_OPTION(json) { "json", 0, NULL, "print the report as JSON", .flag = (json) }
/* clang-format on */

struct verb {
	const char *name;
	const char *summary;
	/* What follows the verb's name in the usage line. */
	const char *synopsis;
	/* For --help: lines of at most 80 columns, each with its newline. */
	const char *description;
	size_t min_operands, max_operands;
	/* @argv[0] is the verb. On failure the caller prints @error and exits with status 1. */
	int (*main)(int argc, char **argv, struct neutron_error *error);
};

/* Store the options and return the operands. Exits after --help, and on wrong usage. */
struct word_list command_parse(const struct verb *verb, const struct command_option *options,
			       int argc, char **argv);

/* Print one line and exit with EXIT_USAGE. @verb may be NULL. */
void usage_error(const struct verb *verb, const char *format, ...)
	__attribute__((format(printf, 2, 3), noreturn));

/* Print one line on the standard error stream, after the program's name. */
void command_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Exit; with status 1 and a message if the standard output could not be written. */
void command_exit(int status) __attribute__((noreturn));

#endif
