// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "support/test.h"

void *read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "rbe");
	struct stat status = { 0 };
	void *data;

	if (!file || fstat(fileno(file), &status))
		fail_msg("cannot read %s", path);

	*size = status.st_size;
	data = malloc(*size ? *size : 1);
	assert_non_null(data);
	assert_int_equal(fread(data, 1, *size, file), *size);
	fclose(file);
	return data;
}

void *read_corpus_file(const char *path, size_t *size)
{
	const char *corpus = getenv("CORPUS");
	char full_path[PATH_MAX];

	if (!corpus || !*corpus) {
		print_message("CORPUS is not set\n");
		skip();
	}
	snprintf(full_path, sizeof(full_path), "%s/%s", corpus, path);
	return read_file(full_path, size);
}
