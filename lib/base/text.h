/* SPDX-License-Identifier: MIT */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

/* Replace with '?' each byte of a control character, a direction override or invalid UTF-8. */
void text_make_printable(char *text);

#endif
