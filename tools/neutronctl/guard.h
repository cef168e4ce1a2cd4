/* SPDX-License-Identifier: MIT */
/* The files that a command reads, so that none of them is lost to one of its outputs. */
#ifndef NEUTRONCTL_GUARD_H
#define NEUTRONCTL_GUARD_H

/* What happens when an output has the place of a file. */
enum guard {
	GUARD_NONE, /* the file is replaced */
	GUARD_SOURCE, /* the file is kept beside it, with a warning */
	GUARD_REFERENCE, /* the output is refused */
};

/* infile_open() does this for each source. */
void guard_file(const char *path, enum guard guard);
enum guard guard_of(const char *path);

/* Keep the file as NAME.orig, or with a number after that. Gives 0 or a negative errno. */
int guard_save_source(const char *path);

#endif
