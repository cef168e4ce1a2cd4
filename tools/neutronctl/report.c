// SPDX-License-Identifier: MIT
#include "neutronctl/report.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <json-c/json.h>

#include "base/text.h"
#include "neutronctl/memory.h"

#define FORMAT_VERSION 1
#define INDENTED (JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED)

static struct json_object *add(struct json_object *parent, const char *key,
			       struct json_object *value)
{
	if (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value))
		must_exist(NULL);
	return value;
}

struct json_object *report_new(void)
{
	struct json_object *report = report_new_part();

	report_add_int(report, "format_version", FORMAT_VERSION);
	return report;
}

void report_free(struct json_object *report)
{
	json_object_put(report);
}

struct json_object *report_new_part(void)
{
	return must_exist(json_object_new_object());
}

static const char *text_of(struct json_object *report, int flags)
{
	return must_exist((char *)json_object_to_json_string_ext(
		report, flags | JSON_C_TO_STRING_NOSLASHESCAPE));
}

void report_print(FILE *stream, struct json_object *report)
{
	fprintf(stream, "%s\n", text_of(report, INDENTED));
}

void report_print_line(FILE *stream, struct json_object *report)
{
	fprintf(stream, "%s\n", text_of(report, JSON_C_TO_STRING_PLAIN));
}

void report_print_element(FILE *stream, const char *key, size_t index, struct json_object *element)
{
	if (index)
		fputc(',', stream);
	else
		fprintf(stream, "{\n  \"format_version\": %d,\n  \"%s\": [", FORMAT_VERSION, key);

	for (const char *line = text_of(element, INDENTED); *line; line += *line == '\n') {
		int length = (int)strcspn(line, "\n");

		fprintf(stream, "\n    %.*s", length, line);
		line += length;
	}
}

void report_print_rest(FILE *stream, struct json_object *rest)
{
	fprintf(stream, "\n  ],%s\n", text_of(rest, INDENTED) + strlen("{"));
}

struct json_object *report_add_object(struct json_object *parent, const char *key)
{
	return add(parent, key, must_exist(json_object_new_object()));
}

struct json_object *report_add_array(struct json_object *parent, const char *key)
{
	return add(parent, key, must_exist(json_object_new_array()));
}

void report_add_int(struct json_object *parent, const char *key, int64_t value)
{
	add(parent, key, must_exist(json_object_new_int64(value)));
}

void report_add_bool(struct json_object *parent, const char *key, bool value)
{
	add(parent, key, must_exist(json_object_new_boolean(value)));
}

void report_add_null(struct json_object *parent, const char *key)
{
	add(parent, key, NULL);
}

void report_add_format(struct json_object *parent, const char *key, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vformat_alloc(format, args);
	va_end(args);
	text_make_printable(text);
	add(parent, key, must_exist(json_object_new_string(text)));
	free(text);
}

void report_add_string(struct json_object *parent, const char *key, const char *value)
{
	if (value)
		report_add_format(parent, key, "%s", value);
	else
		report_add_null(parent, key);
}

void report_add_real(struct json_object *parent, const char *key, double value)
{
	char text[32];

	/* Nine digits bring back any float32. */
	snprintf(text, sizeof(text), "%.9g", value);
	add(parent, key,
	    isfinite(value) ? must_exist(json_object_new_double_s(value, text)) : NULL);
}

struct json_object *report_get(struct json_object *object, const char *key)
{
	return key ? json_object_object_get(object, key) : object;
}

int64_t report_int(struct json_object *object, const char *key)
{
	return json_object_get_int64(report_get(object, key));
}

bool report_bool(struct json_object *object, const char *key)
{
	return json_object_get_boolean(report_get(object, key));
}

double report_real(struct json_object *object, const char *key)
{
	struct json_object *member = report_get(object, key);

	return member ? json_object_get_double(member) : NAN;
}

const char *report_string(struct json_object *object, const char *key, const char *fallback)
{
	struct json_object *member = report_get(object, key);

	return member ? json_object_get_string(member) : fallback;
}

size_t report_length(struct json_object *object, const char *key)
{
	struct json_object *array = report_get(object, key);

	return array ? json_object_array_length(array) : 0;
}

struct json_object *report_element(struct json_object *object, const char *key, size_t index)
{
	return json_object_array_get_idx(report_get(object, key), index);
}
