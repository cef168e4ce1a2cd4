// SPDX-License-Identifier: MIT
#include "neutronctl/report.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include <json-c/json.h>

#include "base/text.h"
#include "neutronctl/memory.h"

#define FORMAT_VERSION 1

static struct json_object *add(struct json_object *parent, const char *key,
			       struct json_object *value)
{
	if (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value))
		must_exist(NULL);
	return value;
}

struct json_object *report_new(void)
{
	struct json_object *report = must_exist(json_object_new_object());

	report_add_int(report, "format_version", FORMAT_VERSION);
	return report;
}

void report_free(struct json_object *report)
{
	json_object_put(report);
}

static void print_with(FILE *stream, struct json_object *report, int flags)
{
	const char *text =
		json_object_to_json_string_ext(report, flags | JSON_C_TO_STRING_NOSLASHESCAPE);

	fprintf(stream, "%s\n", (char *)must_exist((char *)text));
}

void report_print(FILE *stream, struct json_object *report)
{
	print_with(stream, report, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}

void report_print_line(FILE *stream, struct json_object *report)
{
	print_with(stream, report, JSON_C_TO_STRING_PLAIN);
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
