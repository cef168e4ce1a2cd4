/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_INFILE_H
#define NEUTRONCTL_INFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

#define MODEL_FILE_LIMIT ((size_t)INT32_MAX)

struct infile {
	const uint8_t *data;
	size_t size;
	bool mapped;
};

/* Map a file, or read a pipe or "-" to its end, unless it has more than @limit bytes. */
int infile_open(struct infile *file, const char *path, size_t limit, struct neutron_error *error);

/* Also takes a file that is zeroed or that failed to open. */
void infile_close(struct infile *file);

#endif
