/* SPDX-License-Identifier: MIT */
/* Label files: a name a line, with or without its index, or a JSON list. */
#ifndef NEUTRONCTL_FILES_LABELS_H
#define NEUTRONCTL_FILES_LABELS_H

#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

#define LABELS_FILE_LIMIT ((size_t)16 << 20)
#define LABELS_MAX_CLASSES ((size_t)1 << 20)

struct labels {
	const char **names; /* one for each class; NULL where the file gives none */
	size_t count;
	char *text;
};

/* Read the names of a model's @classes. Free @labels whatever the outcome. */
int labels_decode(struct labels *labels, const uint8_t *data, size_t size, size_t classes,
		  struct neutron_error *error);

void labels_free(struct labels *labels);

#endif
