// SPDX-License-Identifier: MIT
#include "neutronctl/command.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "neutronctl/memory.h"

#define HELP_COLUMN 26
#define HELP_WIDTH 80
/* getopt_long() returns this for an operand, and a long option's index above FIRST_LONG_KEY. */
#define OPERAND_KEY 1
#define FIRST_LONG_KEY 256

const char *command_program = "neutronctl";

struct parser {
	const struct verb *verb;
	const struct command_option *options;
	size_t option_count;
	struct word_list operands;
	/* The list that a bare word now continues. */
	struct word_list *open_list;
	/* Where the last such word went, in case it was the operand: run -i a.bin model */
	struct word_list *last_list;
	size_t last_index;
};

struct phrase {
	char text[256];
};

/* "neutronctl run" */
static struct phrase command_of(const struct verb *verb)
{
	const char *name = verb ? verb->name : NULL;
	struct phrase command;

	snprintf(command.text, sizeof(command.text), "%s%s%s", command_program, name ? " " : "",
		 name ?: "");
	return command;
}

static void print_line(const char *format, va_list args) __attribute__((format(printf, 1, 0)));

static void print_line(const char *format, va_list args)
{
	char line[2 * NEUTRON_ERROR_MESSAGE_SIZE];

	vsnprintf(line, sizeof(line), format, args);
	text_make_printable(line);
	fflush(stdout);
	fprintf(stderr, "%s: %s", command_program, line);
}

void command_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
	fputc('\n', stderr);
}

void usage_error(const struct verb *verb, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
	fprintf(stderr, "; see '%s --help'\n", command_of(verb).text);
	exit(EXIT_USAGE);
}

void command_exit(int status)
{
	bool flush_failed = fflush(stdout);

	if (status == EXIT_SUCCESS && (flush_failed || ferror(stdout))) {
		command_warn("cannot write the standard output: %s",
			     strerror(flush_failed ? errno : EIO));
		status = EXIT_FAILURE;
	}
	exit(status);
}

static struct phrase list_choices(const struct command_option *option)
{
	const char *const *choices = option->choices;
	struct phrase list = { "" };

	for (size_t i = 0, length = 0; choices[i] && length < sizeof(list.text); i++)
		length += snprintf(list.text + length, sizeof(list.text) - length, "%s%s",
				   !i		  ? "" :
				   choices[i + 1] ? ", " :
						    " or ",
				   choices[i]);
	return list;
}

static void print_option_help(const struct command_option *option)
{
	int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
	char *help = option->choices ?
			     format_alloc("%s: %s", option->help, list_choices(option).text) :
			     format_alloc("%s", option->help);

	column += printf("--%s", option->name);
	if (option->argument)
		column += printf(" %s", option->argument);

	for (const char *word = help; *word; word += strspn(word, " ")) {
		int length = (int)strcspn(word, " ");
		int limit = word == help ? HELP_COLUMN - 1 : HELP_WIDTH - length - 1;

		if (column > limit) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s %.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 0, "",
				 length, word);
		word += length;
	}
	putchar('\n');
	free(help);
}

static void print_help(const struct parser *parser)
{
	static const struct command_option help = { .name = "help",
						    .letter = 'h',
						    .help = "show this text" };
	const struct verb *verb = parser->verb;

	printf("Usage: %s %s\n\n%s\nOptions:\n", command_of(verb).text, verb->synopsis,
	       verb->description);
	for (size_t i = 0; i < parser->option_count; i++)
		if (parser->options[i].help)
			print_option_help(&parser->options[i]);
	print_option_help(&help);
}

static double parse_number(const struct verb *verb, const struct command_option *option,
			   const char *text)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || !(value >= option->min && value <= option->max) ||
	    (option->number && value != (unsigned int)value))
		usage_error(verb, "--%s takes a %snumber from %.10g to %.10g, not '%s'",
			    option->name, option->number ? "whole " : "", option->min, option->max,
			    text);
	return value;
}

static unsigned int parse_choice(const struct verb *verb, const struct command_option *option,
				 const char *text)
{
	for (unsigned int i = 0; option->choices[i]; i++)
		if (!strcmp(text, option->choices[i]))
			return i;
	usage_error(verb, "--%s takes %s, not '%s'", option->name, list_choices(option).text, text);
}

static void append_word(struct word_list *list, const char *word)
{
	list->words[list->count++] = word;
}

static void take_option(struct parser *parser, const struct command_option *option,
			const char *argument)
{
	if (option->flag)
		*option->flag = true;
	else if (option->bits)
		*option->bits |= option->bit;
	else if (option->text)
		*option->text = argument;
	else if (option->list)
		append_word(option->list, argument);
	else if (option->choices)
		*option->number = parse_choice(parser->verb, option, argument);
	else if (option->number)
		*option->number = (unsigned int)parse_number(parser->verb, option, argument);
	else
		*option->real = parse_number(parser->verb, option, argument);
	parser->open_list = option->list;
}

static void take_word(struct parser *parser, const char *word)
{
	if (parser->open_list) {
		parser->last_list = parser->open_list;
		parser->last_index = parser->open_list->count;
	}
	append_word(parser->open_list ? parser->open_list : &parser->operands, word);
}

static void take_key(struct parser *parser, int key, const char *word)
{
	for (size_t i = 0; i < parser->option_count; i++) {
		if (key == parser->options[i].letter || key == FIRST_LONG_KEY + (int)i) {
			take_option(parser, &parser->options[i], optarg);
			return;
		}
	}

	if (key == OPERAND_KEY) {
		take_word(parser, optarg);
	} else if (key == 'h') {
		print_help(parser);
		command_exit(EXIT_SUCCESS);
	} else if (key == ':') {
		usage_error(parser->verb, "%s needs a value", word);
	} else if (optopt >= FIRST_LONG_KEY) {
		usage_error(parser->verb, "--%s takes no value",
			    parser->options[optopt - FIRST_LONG_KEY].name);
	} else if (optopt) {
		usage_error(parser->verb, "unknown option -%c", optopt);
	} else {
		usage_error(parser->verb, "unknown option %s", word);
	}
}

static void read_words(struct parser *parser, int argc, char **argv)
{
	struct option *long_options = zero_alloc(parser->option_count + 2, sizeof(*long_options));
	char *letters = zero_alloc(parser->option_count + 2, 2);
	char *next_letter = stpcpy(letters, "-:h");
	int key;

	for (size_t i = 0; i < parser->option_count; i++) {
		const struct command_option *option = &parser->options[i];

		long_options[i].name = option->name;
		long_options[i].has_arg = option->argument ? required_argument : no_argument;
		long_options[i].val = FIRST_LONG_KEY + (int)i;
		if (option->letter)
			*next_letter++ = option->letter;
		if (option->letter && option->argument)
			*next_letter++ = ':';
	}
	long_options[parser->option_count] = (struct option){ .name = "help", .val = 'h' };

	while ((key = getopt_long(argc, argv, letters, long_options, NULL)) != -1)
		take_key(parser, key, argv[optind - 1]);
	while (optind < argc)
		take_word(parser, argv[optind++]);
	free(letters);
	free(long_options);
}

static void check_operands(struct parser *parser)
{
	const struct verb *verb = parser->verb;
	struct word_list *list = parser->last_list;

	if (parser->operands.count < verb->min_operands && list) {
		const char **word = &list->words[parser->last_index];

		append_word(&parser->operands, *word);
		list->count--;
		memmove(word, word + 1, (list->count - parser->last_index) * sizeof(*word));
	}
	if (parser->operands.count < verb->min_operands)
		usage_error(verb, "usage: %s %s", command_of(verb).text, verb->synopsis);
	if (parser->operands.count > verb->max_operands)
		usage_error(verb, "unexpected argument '%s'",
			    parser->operands.words[verb->max_operands]);
}

struct word_list command_parse(const struct verb *verb, const struct command_option *options,
			       int argc, char **argv)
{
	static const char **storage;
	struct parser parser = { .verb = verb, .options = options };

	while (options[parser.option_count].name)
		parser.option_count++;

	/* Room for every word in each list. An operand that was not given reads as NULL. */
	storage = zero_alloc((parser.option_count + 1) * argc, sizeof(*storage));
	for (size_t i = 0; i < parser.option_count; i++)
		if (options[i].list)
			*options[i].list = (struct word_list){ .words = &storage[i * argc] };
	parser.operands.words = &storage[parser.option_count * argc];

	read_words(&parser, argc, argv);
	check_operands(&parser);
	return parser.operands;
}
