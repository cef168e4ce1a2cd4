/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_OUTFILE_H
#define NEUTRONCTL_OUTFILE_H

#include <stdbool.h>
#include <stddef.h>

#include <neutron/error.h>

struct outfile {
	const char *path;
	const void *data;
	size_t size;
};

/*
 * Write all the files in full before any of them replaces what was there. Symbolic links are
 * followed, and the owner and permissions kept.
 * Devices, pipes and "-" (the standard output) are written in place.
 */
int outfiles_write(const struct outfile *files, size_t count, struct neutron_error *error);

/* The same, with paths relative to @directory. That is made if need be, and unmade on failure. */
int outfiles_write_in(const char *directory, const struct outfile *files, size_t count,
		      struct neutron_error *error);

int outfile_write(const char *path, const void *data, size_t size, struct neutron_error *error);

/* If so, a verb must print its own text elsewhere. */
bool outfile_is_stdout(const char *path);

#endif
