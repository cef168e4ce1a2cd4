// SPDX-License-Identifier: MIT
#include "base/text.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

static bool is_printable(uint32_t code_point)
{
	static const struct {
		uint32_t first, last;
	} barred[] = {
		{ 0x0000, 0x001f }, /* C0 controls */
		{ 0x007f, 0x009f }, /* delete, C1 controls */
		{ 0x2028, 0x202e }, /* line separators, direction overrides */
		{ 0x2066, 0x2069 }, /* direction isolates */
		{ 0xd800, 0xdfff }, /* surrogates */
		{ 0x110000, UINT32_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(barred); i++)
		if (code_point >= barred[i].first && code_point <= barred[i].last)
			return false;
	return true;
}

/* The length of the printable character at @text, or 0 if there is none. */
static size_t printable_length(const unsigned char *text)
{
	static const uint32_t smallest_of_length[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	uint32_t code_point = text[0] & (0x7fu >> length);

	if (text[0] < 0x80)
		return is_printable(text[0]);
	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code_point = code_point << 6 | (text[i] & 0x3f);
	}
	return code_point >= smallest_of_length[length] && is_printable(code_point) ? length : 0;
}

void text_make_printable(char *text)
{
	while (*text) {
		size_t length = printable_length((const unsigned char *)text);

		if (length)
			text += length;
		else
			*text++ = '?';
	}
}
