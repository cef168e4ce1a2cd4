// SPDX-License-Identifier: MIT
#include "neutronctl/files/labels.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <json-c/json.h>

#include "base/error.h"
#include "base/text.h"
#include "neutronctl/files/unicode.h"

#define BLANKS " \t"
#define CELL_SEPARATORS ",;\t"
#define NO_BREAK_SPACE "\xc2\xa0"

struct line {
	char *text; /* empty if the line is blank */
	char *after_index; /* NULL unless the line starts with a number and a separator */
	size_t index;
};

struct lines {
	struct line *all;
	size_t count; /* up to the last that is not blank */
	size_t filled, indexed;
	size_t highest_index, lowest_index;
	/* With only a space after it, a number may belong to the name: "2 stars". */
	bool punctuated;
};

static char *trim_end(char *text, const char *unwanted)
{
	for (char *end = text + strlen(text); end > text && strchr(unwanted, end[-1]);)
		*--end = '\0';
	return text;
}

static char *trim(char *text)
{
	for (char *space = text; (space = strstr(space, NO_BREAK_SPACE));)
		space[0] = space[1] = ' ';
	return trim_end(text + strspn(text, BLANKS), BLANKS);
}

/* Undo the quoting of a spreadsheet, or of a Python dictionary's entry. */
static char *unquote(char *text)
{
	size_t length = strlen(text);
	char quote = text[0], *to = text;

	if (length > 2 && text[length - 1] == ',')
		length--;
	if (length < 2 || (quote != '"' && quote != '\'') || text[length - 1] != quote)
		return text;

	for (size_t i = 1; i < length - 1; i++) {
		*to++ = text[i];
		i += text[i] == quote && text[i + 1] == quote;
	}
	*to = '\0';
	return text;
}

static void find_index(struct lines *lines, struct line *line)
{
	char *digits = line->text + (line->text[0] == '"'), *end, *name;
	bool punctuated;

	if (!isdigit((unsigned char)*digits))
		return;
	line->index = strtoul(digits, &end, 10);
	if (!strncmp(end, ".0", 2) && end[2] && strchr(CELL_SEPARATORS, end[2]))
		end += 2;
	if (digits != line->text && *end++ != '"')
		return;

	name = end + strspn(end, " ");
	/* A full stop or a dash needs a space after it, unlike in "0.5" and "3-wood". */
	punctuated =
		*name && (strchr(":,;=|\t", *name) || (strchr(".)-", *name) && name[1] == ' '));
	/* After a space, a mark with nothing behind it is itself the name. */
	punctuated = punctuated && (name == end || name[1]);
	name += punctuated;
	name += strspn(name, BLANKS);
	if (name == end || !*name)
		return;

	line->after_index = name;
	lines->punctuated |= punctuated;
	if (!lines->indexed++ || line->index < lines->lowest_index)
		lines->lowest_index = line->index;
	if (line->index > lines->highest_index)
		lines->highest_index = line->index;
}

static int split_lines(struct lines *lines, char *text, struct neutron_error *error)
{
	size_t total = 1;

	for (const char *end = text; (end = strchr(end, '\n')); end++)
		total++;
	if (total > 2 * LABELS_MAX_CLASSES)
		return failure(error, -EFBIG, "it has more than %zu lines", 2 * LABELS_MAX_CLASSES);
	lines->all = calloc(total, sizeof(*lines->all));
	if (!lines->all)
		return out_of_memory(error);

	for (size_t i = 0; i < total; i++) {
		struct line *line = &lines->all[i];

		line->text = trim(strsep(&text, "\n"));
		if (!*line->text)
			continue;
		lines->count = i + 1;
		lines->filled++;
		find_index(lines, line);
	}
	return lines->filled ? 0 : failure(error, -EINVAL, "it has no labels");
}

static int set_name(struct labels *labels, size_t class, char *name, size_t line,
		    struct neutron_error *error)
{
	char *printable;
	bool changed;

	if (labels->names[class])
		return failure(error, -EINVAL, "line %zu names class %zu a second time", line + 1,
			       class);
	for (char *tab = name; (tab = strchr(tab, '\t'));)
		*tab = ' ';

	printable = strdup(name);
	if (!printable)
		return out_of_memory(error);
	text_make_printable(printable);
	changed = strcmp(printable, name) != 0;
	free(printable);
	if (changed)
		return failure(
			error, -EILSEQ,
			"line %zu has a control character or is not UTF-8; save the file as UTF-8 text",
			line + 1);
	labels->names[class] = unquote(name);
	return 0;
}

/* In a table, separators can stand for empty cells. Elsewhere a comma may be a name. */
static char *without_empty_cells(char *text)
{
	return text[strspn(text, CELL_SEPARATORS)] ? trim_end(text, CELL_SEPARATORS) : text;
}

static int check_all_indexed(const struct lines *lines, size_t first, struct neutron_error *error)
{
	for (size_t i = first; i < lines->count; i++) {
		const char *text = lines->all[i].text;

		if (!lines->all[i].after_index && text[strspn(text, CELL_SEPARATORS)])
			return failure(error, -EINVAL,
				       "line %zu is not an index and a name, as most others are",
				       i + 1);
	}
	return 0;
}

static int name_by_index(struct labels *labels, const struct lines *lines, size_t first_index,
			 struct neutron_error *error)
{
	int ret = 0;

	for (size_t i = 0; i < lines->count && !ret; i++) {
		const struct line *line = &lines->all[i];

		if (!line->after_index)
			continue;
		if (line->index - first_index >= labels->count)
			return failure(
				error, -ERANGE,
				"line %zu names class %zu, but the model's classes are 0 to %zu",
				i + 1, line->index, labels->count - 1);
		ret = set_name(labels, line->index - first_index,
			       without_empty_cells(line->after_index), i, error);
	}
	return ret;
}

static int wrong_count(size_t names, size_t classes, struct neutron_error *error)
{
	const char *remedy = "";

	if (names == 1)
		return failure(
			error, -EINVAL,
			"it has 1 label, but the model has %zu classes; write one label a line",
			classes);
	if (names + 1 == classes)
		remedy = "; if class 0 is the background, add a first line for it";
	else if (names == classes + 1)
		remedy = "; if the first line is a heading or the background, remove it";
	return failure(error, -EINVAL, "it has %zu labels, but the model has %zu classes%s", names,
		       classes, remedy);
}

static int name_by_place(struct labels *labels, const struct lines *lines,
			 struct neutron_error *error)
{
	/* Blank lines are spacing if the others suffice, and otherwise classes with no name. */
	bool skip_blanks = lines->filled == labels->count;
	size_t class = 0;
	int ret = 0;

	if (!skip_blanks && lines->count != labels->count)
		return wrong_count(lines->filled, labels->count, error);

	for (size_t i = 0; i < lines->count && !ret; i++) {
		if (*lines->all[i].text)
			ret = set_name(labels, class ++, lines->all[i].text, i, error);
		else if (!skip_blanks)
			class ++;
	}
	return ret;
}

static int name_classes(struct labels *labels, const struct lines *lines,
			struct neutron_error *error)
{
	bool complete = lines->indexed == labels->count;
	bool from_one =
		complete && lines->lowest_index == 1 && lines->highest_index == labels->count;
	/* One line without an index, above a line for each class, is a heading. */
	bool has_heading = complete && !lines->all[0].after_index;
	bool is_table = lines->punctuated && 2 * lines->indexed > lines->filled;
	int ret;

	if (complete && !lines->punctuated && lines->lowest_index > 0)
		return name_by_place(labels, lines, error);
	ret = check_all_indexed(lines, has_heading, error);
	if (!lines->indexed || (ret && !is_table))
		return name_by_place(labels, lines, error);
	return ret ? ret : name_by_index(labels, lines, from_one, error);
}

static bool looks_like_json(const char *text)
{
	text += strspn(text, BLANKS "\n");
	return *text == '{' || (*text == '[' && text[1 + strspn(text + 1, BLANKS "\n")] == '"');
}

static int write_json_name(FILE *stream, const char *index, struct json_object *name)
{
	/* Keras lists an identifier and then the name. */
	if (json_object_is_type(name, json_type_array) && json_object_array_length(name) == 2)
		name = json_object_array_get_idx(name, 1);
	if (!json_object_is_type(name, json_type_string) ||
	    strchr(json_object_get_string(name), '\n'))
		return -EINVAL;
	if (index && (!*index || index[strspn(index, "0123456789")]))
		return -EINVAL;
	fprintf(stream, "%s%s%s\n", index ? index : "", index ? ":" : "",
		json_object_get_string(name));
	return 0;
}

static int write_json_names(FILE *stream, struct json_object *root)
{
	int ret = 0;

	if (json_object_is_type(root, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(root) && !ret; i++)
			ret = write_json_name(stream, NULL, json_object_array_get_idx(root, i));
		return ret;
	}
	if (!json_object_is_type(root, json_type_object))
		return -EINVAL;

	for (struct lh_entry *entry = json_object_get_object(root)->head; entry && !ret;
	     entry = entry->next)
		ret = write_json_name(stream, lh_entry_k(entry), lh_entry_v(entry));
	return ret;
}

static int json_to_lines(char **text, struct neutron_error *error)
{
	struct json_object *root;
	char *lines = NULL;
	size_t size;
	FILE *stream = open_memstream(&lines, &size);
	int ret;

	if (!stream)
		return out_of_memory(error);
	root = json_tokener_parse(*text);
	ret = write_json_names(stream, root);
	json_object_put(root);
	free(*text);
	ret = fclose(stream) ? -ENOMEM : ret;
	*text = lines;
	if (ret == -EINVAL)
		return failure(
			error, ret,
			"it is neither a JSON list of names nor a JSON object of indices and names; write one label a line");
	return ret ? out_of_memory(error) : 0;
}

int labels_decode(struct labels *labels, const uint8_t *data, size_t size, size_t classes,
		  struct neutron_error *error)
{
	struct lines lines = { 0 };
	int ret;

	*labels = (struct labels){ .count = classes };
	if (!classes || classes > LABELS_MAX_CLASSES)
		return failure(error, -EFBIG, "labels are for 1 to %zu classes, not %zu",
			       LABELS_MAX_CLASSES, classes);
	labels->names = calloc(classes, sizeof(*labels->names));
	if (!labels->names)
		return out_of_memory(error);

	ret = unicode_decode(&labels->text, data, size, error);
	if (!ret && looks_like_json(labels->text))
		ret = json_to_lines(&labels->text, error);
	if (!ret)
		ret = split_lines(&lines, labels->text, error);
	if (!ret)
		ret = name_classes(labels, &lines, error);
	free(lines.all);
	return ret;
}

void labels_free(struct labels *labels)
{
	free(labels->names);
	free(labels->text);
	*labels = (struct labels){ 0 };
}
