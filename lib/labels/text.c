// SPDX-License-Identifier: MIT
/* From the bytes of a label file to lines of UTF-8. */
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <json-c/json.h>

#include "base/error.h"
#include "labels/labels.h"

#define UTF8_MARK "\xef\xbb\xbf"

static int from_utf16(char *text, size_t *length, const uint8_t *data, size_t size)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t room = 2 * size;
	char *end = text;

	if ((intptr_t)converter != -1) {
		iconv(converter, (char **)&data, &size, &end, &room);
		iconv_close(converter);
	}
	*length = end - text;
	return size ? -EILSEQ : 0;
}

/* Python's csv module, on Windows, doubles the carriage return. Ctrl-Z is DOS's end. */
static void unify_line_ends(char *text)
{
	const char *from = text;

	while (!strncmp(from, UTF8_MARK, strlen(UTF8_MARK)))
		from += strlen(UTF8_MARK);
	for (; *from && strcmp(from, "\x1a") != 0; from++) {
		if (*from != '\r')
			*text++ = *from;
		else if (from[1] != '\n' && strncmp(from, "\r\r\n", 3) != 0)
			*text++ = '\n';
	}
	*text = '\0';
}

static bool looks_like_json(const char *text)
{
	text += strspn(text, " \t\n");
	return *text == '{' || (*text == '[' && text[1 + strspn(text + 1, " \t\n")] == '"');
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
	fprintf(stream, "%s%s%s\n", index ? index : "", index ? ": " : "",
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

int labels_read_text(char **text, const uint8_t *data, size_t size, bool may_be_json,
		     struct neutron_error *error)
{
	size_t length = size;

	*text = calloc(2 * size + 1, 1);
	if (!*text)
		return out_of_memory(error);
	if (size >= 2 && (!memcmp(data, "\xff\xfe", 2) || !memcmp(data, "\xfe\xff", 2))) {
		if (from_utf16(*text, &length, data, size))
			return failure(error, -EILSEQ,
				       "cannot decode its UTF-16 text; save it as UTF-8");
	} else if (size) {
		memcpy(*text, data, size);
	}
	if (strlen(*text) != length)
		return failure(error, -EILSEQ, "it holds NUL bytes; save it as UTF-8 text");

	unify_line_ends(*text);
	return may_be_json && looks_like_json(*text) ? json_to_lines(text, error) : 0;
}
