// SPDX-License-Identifier: MIT
/* Output files in a directory that may not exist yet. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "neutronctl/memory.h"
#include "neutronctl/outfile.h"

/* Like mkdir -p. @first_made is set to the length of the shortest prefix that is new, if any. */
static int make_directories(char *path, size_t *first_made, struct neutron_error *error)
{
	size_t length = strlen(path);

	if (!length)
		return failure(error, -ENOENT, "the output directory's name is empty");

	for (size_t end = 1; end <= length; end++) {
		int ret;

		if (end < length && path[end] != '/')
			continue;
		path[end] = '\0';
		ret = mkdir(path, 0777) ? -errno : 0;
		if (ret && ret != -EEXIST)
			return failure(error, ret, "cannot make the directory %s: %s", path,
				       strerror(-ret));
		if (!ret && !*first_made)
			*first_made = end;
		if (end < length)
			path[end] = '/';
	}
	return 0;
}

static void unmake_directories(char *path, size_t first_made)
{
	while (first_made && strlen(path) >= first_made) {
		char *slash = strrchr(path, '/');

		rmdir(path);
		*(slash ? slash : path) = '\0';
	}
}

int outfiles_write_in(const char *directory, const struct outfile *files, size_t count,
		      struct neutron_error *error)
{
	struct outfile *placed = zero_alloc(count, sizeof(*placed));
	char *made = format_alloc("%s", directory);
	size_t first_made = 0;
	int ret;

	for (size_t i = 0; i < count; i++) {
		placed[i] = files[i];
		placed[i].path = format_alloc("%s/%s", directory, files[i].path);
	}

	ret = make_directories(made, &first_made, error);
	if (!ret)
		ret = outfiles_write(placed, count, error);
	if (ret)
		unmake_directories(made, first_made);

	for (size_t i = 0; i < count; i++)
		free((char *)placed[i].path);
	free(placed);
	free(made);
	return ret;
}
