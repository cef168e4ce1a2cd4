// SPDX-License-Identifier: MIT
#include "labels/labels.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "base/util.h"

#define BLANKS " \t"
#define CELL_SEPARATORS ",;\t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define IF_NAMES_HAVE_NUMBERS "if the numbers are part of the names, add --label-format plain"

const char *const label_formats[] = {
	"auto", "plain", "indexed", "index,name", "name,index", NULL
};

struct line {
	char *text; /* empty if the line is blank */
	char *name; /* NULL unless the line has an index too */
	size_t index;
};

struct lines {
	enum label_format format;
	struct line *all;
	size_t count; /* up to the last that is not blank */
	size_t filled, indexed;
	size_t highest_index, lowest_index;
	/* With only a space after it, a number may belong to the name: "2 stars". */
	bool punctuated;
	/* Lines whose index and name may be one time or one range: "1:30", "0 - 9". */
	size_t numeric;
};

static char *trim_end(char *text, const char *unwanted)
{
	for (char *end = text + strlen(text); end > text && strchr(unwanted, end[-1]);)
		*--end = '\0';
	return text;
}

static char *trim(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		bool is_space = !strncmp(from, NO_BREAK_SPACE, 2);

		*to++ = (char)(is_space ? ' ' : *from);
		from += is_space;
	}
	*to = '\0';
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

static void set_index(struct lines *lines, struct line *line, size_t index, char *name)
{
	line->index = index;
	line->name = name;
	lines->lowest_index = lines->indexed++ ? MIN(lines->lowest_index, index) : index;
	lines->highest_index = MAX(lines->highest_index, index);
}

/* In a table, separators can stand for empty cells. Elsewhere a comma may be a name. */
static char *without_empty_cells(char *text)
{
	return text[strspn(text, CELL_SEPARATORS)] ? trim_end(text, CELL_SEPARATORS) : text;
}

static void find_leading_index(struct lines *lines, struct line *line)
{
	char *digits = line->text + (line->text[0] == '"'), *end, *name;
	bool punctuated;
	size_t index;

	if (!isdigit((unsigned char)*digits))
		return;
	index = strtoul(digits, &end, 10);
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

	lines->punctuated |= punctuated;
	lines->numeric += isdigit((unsigned char)*name) && strtoul(name, NULL, 10) != index &&
			  (end[strspn(end, " ")] == '-' ||
			   (*end == ':' && strspn(end + 1, "0123456789") == 2));
	set_index(lines, line, index, name);
}

/* The end of the cell at @text: the next @separator that is not between quotes, or the line's end. */
static char *cell_end(char *text, char separator)
{
	bool has_quotes = text[strspn(text, " ")] == '"';

	for (bool quoted = false; *text && (quoted || *text != separator); text++)
		quoted ^= has_quotes && *text == '"';
	return text;
}

/* A name may hold a comma or a colon, so the rarer separators come first. */
static char *first_cell_end(char *text)
{
	char *end = text;

	for (const char *separator = "\t;,:"; *separator; separator++)
		if (*(end = cell_end(text, *separator)))
			break;
	return end;
}

static bool read_index(const char *cell, const char *end, size_t *index)
{
	char *after;

	cell += strspn(cell, " \"");
	*index = strtoul(cell, &after, 10);
	after += strncmp(after, ".0", 2) ? 0 : 2;
	return isdigit((unsigned char)*cell) && after + strspn(after, " \"") >= end;
}

static void find_columns(struct lines *lines, struct line *line)
{
	char *first_end = first_cell_end(line->text), *second = first_end + 1, *second_end;
	bool index_first = lines->format == LABELS_INDEX_NAME;
	size_t index;

	if (!*first_end)
		return;
	second_end = cell_end(second, *first_end);
	if (!read_index(index_first ? line->text : second, index_first ? first_end : second_end,
			&index))
		return;
	*first_end = *second_end = '\0';
	set_index(lines, line, index, trim(index_first ? second : line->text));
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

		line->text = strsep(&text, "\n");
		if (lines->format != LABELS_PLAIN)
			line->text = trim(line->text);
		if (!*line->text)
			continue;
		lines->count = i + 1;
		lines->filled++;
		if (lines->format >= LABELS_INDEX_NAME)
			find_columns(lines, line);
		else if (lines->format != LABELS_PLAIN)
			find_leading_index(lines, line);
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
	labels->names[class] = name;
	return 0;
}

/* The table would otherwise be read as names, or its columns be joined. */
static int check_columns(const struct lines *lines, struct neutron_error *error)
{
	size_t numbered = 0, wide = 0, example = 0, index;
	bool surely_wide = false;

	for (size_t i = 0; i < lines->count; i++) {
		char *text = lines->all[i].text, *end = first_cell_end(text), *second_end;

		if (!*end)
			continue;
		second_end = cell_end(end + 1, *end);
		if (!read_index(text, end, &index)) {
			numbered += read_index(end + 1, second_end, &index);
		} else if (*end != ':' && second_end[strspn(second_end, CELL_SEPARATORS " ")]) {
			/* "0,tench, Tinca tinca" has a comma in its name. */
			surely_wide |= second_end[1] != ' ';
			example = i;
			wide++;
		}
	}
	if (numbered > 1 && numbered + 1 >= lines->filled)
		return failure(
			error, -EINVAL,
			"its second column holds numbers; if they are the classes' indices, add --label-format name,index, and " IF_NAMES_HAVE_NUMBERS);
	if (surely_wide || (wide > 1 && wide == lines->indexed))
		return failure(
			error, -EINVAL,
			"line %zu has more than two columns; add --label-format index,name to take the second as the name, or --label-format indexed to take all that follows the index",
			example + 1);
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a ?: "", *(const char *const *)b ?: "");
}

/* Real lists repeat a few names. Without their numbers, "0 toes" and "1 toes" repeat nearly all. */
static int check_distinct(const struct labels *labels, const struct lines *lines,
			  struct neutron_error *error)
{
	const char **sorted = calloc(labels->count, sizeof(*sorted));
	size_t distinct = 0;

	if (!sorted)
		return out_of_memory(error);
	memcpy(sorted, labels->names, labels->count * sizeof(*sorted));
	qsort(sorted, labels->count, sizeof(*sorted), compare_names);
	for (size_t i = 0; i < labels->count; i++)
		distinct += sorted[i] && (!i || compare_names(&sorted[i - 1], &sorted[i]));
	free(sorted);

	if (distinct == lines->indexed ||
	    distinct > (lines->punctuated ? 1 : lines->indexed * 2 / 3))
		return 0;
	return failure(
		error, -EINVAL,
		"without the numbers that start its lines, %zu classes share %zu name%s; " IF_NAMES_HAVE_NUMBERS
		", or else --label-format indexed",
		lines->indexed, distinct, distinct == 1 ? "" : "s");
}

static int check_all_indexed(const struct lines *lines, size_t first, struct neutron_error *error)
{
	for (size_t i = first; i < lines->count; i++) {
		const char *text = lines->all[i].text;

		if (!lines->all[i].name && text[strspn(text, CELL_SEPARATORS)])
			return failure(error, -EINVAL, "line %zu is not an index and a name%s",
				       i + 1, lines->format ? "" : ", as most others are");
	}
	return 0;
}

static int name_by_index(struct labels *labels, const struct lines *lines, size_t first_index,
			 struct neutron_error *error)
{
	int ret = 0;

	for (size_t i = 0; i < lines->count && !ret; i++) {
		const struct line *line = &lines->all[i];

		if (!line->name)
			continue;
		if (line->index - first_index >= labels->count)
			return failure(
				error, -ERANGE,
				"line %zu names class %zu, but the model's classes are 0 to %zu",
				i + 1, line->index, labels->count - 1);
		ret = set_name(labels, line->index - first_index,
			       unquote(without_empty_cells(line->name)), i, error);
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
	bool as_written = lines->format == LABELS_PLAIN;
	bool skip_blanks = !as_written && lines->filled == labels->count;
	size_t class = 0;
	int ret = 0;

	if (!skip_blanks && lines->count != labels->count)
		return wrong_count(as_written ? lines->count : lines->filled, labels->count, error);

	for (size_t i = 0; i < lines->count && !ret; i++) {
		char *text = lines->all[i].text;

		if (*text)
			ret = set_name(labels, class ++, as_written ? text : unquote(text), i,
				       error);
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
	bool has_heading = (complete || lines->format) && !lines->all[0].name;
	bool is_table = lines->punctuated && 2 * lines->indexed > lines->filled;
	int ret;

	if (lines->format == LABELS_PLAIN)
		return name_by_place(labels, lines, error);
	if (lines->format)
		return check_all_indexed(lines, has_heading && lines->indexed, error) ?:
			       name_by_index(labels, lines, from_one, error);

	if (complete && !lines->punctuated && lines->lowest_index > 0)
		return name_by_place(labels, lines, error);
	ret = check_all_indexed(lines, has_heading, error);
	if (!lines->indexed || (ret && !is_table))
		return name_by_place(labels, lines, error);

	ret = ret ?: name_by_index(labels, lines, from_one, error);
	if (ret == -EINVAL || ret == -ERANGE) {
		struct neutron_error cause = *error;

		return failure(error, ret, "%s; " IF_NAMES_HAVE_NUMBERS, cause.message);
	}
	if (!ret && 2 * lines->numeric > lines->indexed)
		return failure(error, -EINVAL,
			       "its lines may be times or ranges; " IF_NAMES_HAVE_NUMBERS
			       ", or else --label-format indexed");
	return ret ?: check_distinct(labels, lines, error);
}

static size_t own_count(const struct lines *lines)
{
	if (2 * lines->indexed <= lines->filled)
		return MIN(lines->count, LABELS_MAX_CLASSES);
	return MIN(MAX(lines->highest_index, lines->count - 1), LABELS_MAX_CLASSES - 1) + 1;
}

/* Many of SSD's label files begin with the background, which its post-processing does not count. */
static void drop_background(struct labels *labels)
{
	const char *first = labels_name(labels, 0) ?: "";

	if (!strcmp(first, "???") || strcasestr(first, "background"))
		memmove(labels->names, labels->names + 1, --labels->count * sizeof(*labels->names));
}

int labels_decode(struct labels *labels, const uint8_t *data, size_t size, size_t classes,
		  enum label_format format, struct neutron_error *error)
{
	struct lines lines = { .format = format };
	int ret;

	*labels = (struct labels){ 0 };
	if (!classes || (classes > LABELS_MAX_CLASSES && classes != LABELS_ANY_COUNT))
		return failure(error, -EFBIG, "labels are for 1 to %zu classes, not %zu",
			       LABELS_MAX_CLASSES, classes);

	ret = labels_read_text(&labels->text, data, size, format != LABELS_PLAIN, error);
	if (!ret)
		ret = split_lines(&lines, labels->text, error);
	if (!ret && !format)
		ret = check_columns(&lines, error);
	if (!ret) {
		labels->count = classes == LABELS_ANY_COUNT ? own_count(&lines) : classes;
		labels->names = calloc(labels->count, sizeof(*labels->names));
		ret = labels->names ? name_classes(labels, &lines, error) : out_of_memory(error);
	}
	if (!ret && format != LABELS_PLAIN && classes == LABELS_ANY_COUNT)
		drop_background(labels);
	free(lines.all);
	return ret;
}

void labels_free(struct labels *labels)
{
	free(labels->names);
	free(labels->text);
	*labels = (struct labels){ 0 };
}
