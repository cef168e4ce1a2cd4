/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_FILES_UNICODE_H
#define NEUTRONCTL_FILES_UNICODE_H

#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

/*
 * Turn a text file into a string, to be freed, with no byte order mark and "\n" between its lines.
 * UTF-16 is known by its mark and becomes UTF-8; other bytes are left as they are.
 */
int unicode_decode(char **text, const uint8_t *data, size_t size, struct neutron_error *error);

#endif
