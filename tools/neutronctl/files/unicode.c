// SPDX-License-Identifier: MIT
#include "neutronctl/files/unicode.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define UTF8_MARK "\xef\xbb\xbf"

static int from_utf16(char *text, size_t *length, const uint8_t *data, size_t size,
		      struct neutron_error *error)
{
	iconv_t converter = iconv_open("UTF-8", data[0] == 0xff ? "UTF-16LE" : "UTF-16BE");
	char *in = (char *)data, *out = text;
	size_t room = 2 * size;

	if ((intptr_t)converter == -1)
		return failure(error, -ENOTSUP,
			       "this system cannot read UTF-16; save the file as UTF-8");
	iconv(converter, &in, &size, &out, &room);
	iconv_close(converter);
	*length = out - text;
	return size ? failure(error, -EILSEQ, "the UTF-16 text is damaged or truncated") : 0;
}

static void normalise(char *text)
{
	const char *from = text;

	while (!strncmp(from, UTF8_MARK, strlen(UTF8_MARK)))
		from += strlen(UTF8_MARK);

	/* Python's csv module, on Windows, doubles the carriage return. Ctrl-Z is DOS's end. */
	while (*from && strcmp(from, "\x1a") != 0) {
		size_t returns = strspn(from, "\r");

		if (from[returns] == '\n') {
			from += returns + 1;
			*text++ = '\n';
		} else if (returns) {
			from += returns;
			text = (char *)memset(text, '\n', returns) + returns;
		} else {
			*text++ = *from++;
		}
	}
	*text = '\0';
}

int unicode_decode(char **text, const uint8_t *data, size_t size, struct neutron_error *error)
{
	bool is_utf16 = size >= 2 && (!memcmp(data, "\xff\xfe", 2) || !memcmp(data, "\xfe\xff", 2));
	char *decoded = calloc(2 * size + 1, 1);
	size_t length = size;
	int ret = 0;

	if (!decoded)
		return out_of_memory(error);

	if (is_utf16)
		ret = from_utf16(decoded, &length, data, size, error);
	else if (size)
		memcpy(decoded, data, size);
	if (!ret && strlen(decoded) != length)
		ret = failure(error, -EILSEQ, "it holds NUL bytes; save it as UTF-8 text");
	if (ret) {
		free(decoded);
		return ret;
	}
	normalise(decoded);
	*text = decoded;
	return 0;
}
