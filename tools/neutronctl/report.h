/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_REPORT_H
#define NEUTRONCTL_REPORT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/*
 * A verb gathers its findings once, as a JSON tree, and prints that or renders it as text. Strings
 * are made printable on their way in, so whatever is read back is safe on a terminal.
 */
struct json_object;

/* An object with "format_version". Later releases add keys, and change none. */
struct json_object *report_new(void);
void report_free(struct json_object *report);

/* One document, indented; or on one line, for a stream of them. */
void report_print(FILE *stream, struct json_object *report);
void report_print_line(FILE *stream, struct json_object *report);

/*
 * One document whose list @key is printed element by element, so that it is never whole in memory.
 * @index counts the elements. After at least one, the members of @rest end the document.
 */
void report_print_element(FILE *stream, const char *key, size_t index, struct json_object *element);
void report_print_rest(FILE *stream, struct json_object *rest);

/* An object that is no document by itself. */
struct json_object *report_new_part(void);

/* Each adds a member to an object, or with a NULL @key an element to an array. */
struct json_object *report_add_object(struct json_object *parent, const char *key);
struct json_object *report_add_array(struct json_object *parent, const char *key);
void report_add_int(struct json_object *parent, const char *key, int64_t value);
void report_add_bool(struct json_object *parent, const char *key, bool value);
void report_add_null(struct json_object *parent, const char *key);
/* NULL, NaN and the infinities become null. */
void report_add_string(struct json_object *parent, const char *key, const char *value);
void report_add_real(struct json_object *parent, const char *key, double value);
void report_add_format(struct json_object *parent, const char *key, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/*
 * A member that is null or missing reads as NULL, 0, false, NaN or @fallback. A NULL @key reads
 * @object itself, such as an array's element.
 */
struct json_object *report_get(struct json_object *object, const char *key);
int64_t report_int(struct json_object *object, const char *key);
bool report_bool(struct json_object *object, const char *key);
double report_real(struct json_object *object, const char *key);
const char *report_string(struct json_object *object, const char *key, const char *fallback);
size_t report_length(struct json_object *object, const char *key);
struct json_object *report_element(struct json_object *object, const char *key, size_t index);

#endif
