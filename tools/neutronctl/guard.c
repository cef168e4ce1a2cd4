// SPDX-License-Identifier: MIT
#include "neutronctl/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neutronctl/command.h"
#include "neutronctl/memory.h"

/* A file that this run reads, whatever its name. */
struct guarded {
	dev_t device;
	ino_t inode;
	enum guard guard;
};

static void *guarded_files;

static int compare_guarded(const void *left, const void *right)
{
	const struct guarded *a = left, *b = right;

	if (a->device != b->device)
		return a->device < b->device ? -1 : 1;
	return (a->inode > b->inode) - (a->inode < b->inode);
}

static struct guarded *find_guarded(const char *path, bool add)
{
	struct guarded key, **found;
	struct stat status;

	if ((strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status)) ||
	    !S_ISREG(status.st_mode))
		return NULL;
	key = (struct guarded){ status.st_dev, status.st_ino, GUARD_SOURCE };
	found = tfind(&key, &guarded_files, compare_guarded);
	if (!found && add)
		found = must_exist(tsearch(memcpy(zero_alloc(1, sizeof(key)), &key, sizeof(key)),
					   &guarded_files, compare_guarded));
	return found ? *found : NULL;
}

void guard_file(const char *path, enum guard guard)
{
	struct guarded *file = find_guarded(path, true);

	if (file && guard > file->guard)
		file->guard = guard;
}

enum guard guard_of(const char *path)
{
	const struct guarded *file = find_guarded(path, false);

	return file ? file->guard : GUARD_NONE;
}

/* An earlier copy may be the only real source, so none is replaced. */
int guard_save_source(const char *path)
{
	int ret = -EEXIST;

	for (unsigned int n = 1; ret == -EEXIST; n++) {
		char *copy =
			n > 1 ? format_alloc("%s.orig.%u", path, n) : format_alloc("%s.orig", path);

		/* A link keeps the name in use throughout, but FAT has none. */
		ret = link(path, copy) ? -errno : 0;
		if (ret && ret != -EEXIST)
			ret = renameat2(AT_FDCWD, path, AT_FDCWD, copy, RENAME_NOREPLACE) ? -errno :
											    0;
		if (!ret)
			command_warn("%s is both read and written, so the original is kept as %s",
				     path, copy);
		free(copy);
	}
	return ret;
}
