/* SPDX-License-Identifier: MIT */
/* Label files: a name a line, with or without its index, or a JSON list. */
#ifndef LABELS_LABELS_H
#define LABELS_LABELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

#define LABELS_FILE_LIMIT ((size_t)16 << 20)
#define LABELS_MAX_CLASSES ((size_t)1 << 20)
/* For a model that does not tell how many classes it has, as an SSD does not. */
#define LABELS_ANY_COUNT SIZE_MAX

enum label_format {
	LABELS_AUTO,
	LABELS_PLAIN,
	LABELS_INDEXED,
	LABELS_INDEX_NAME,
	LABELS_NAME_INDEX,
};

/* The words of --label-format, ended by NULL. */
extern const char *const label_formats[];

struct labels {
	const char **names; /* one for each class; NULL where the file gives none */
	size_t count;
	char *text;
};

/* Read the names of a model's @classes. Free @labels whatever the outcome. */
int labels_decode(struct labels *labels, const uint8_t *data, size_t size, size_t classes,
		  enum label_format format, struct neutron_error *error);

/* NULL if the class has no name, or if no labels were read. */
static inline const char *labels_name(const struct labels *labels, size_t class)
{
	return class < labels->count ? labels->names[class] : NULL;
}

void labels_free(struct labels *labels);

/* For labels_decode(): a string with "\n" between its lines, to be freed whatever the outcome. */
int labels_read_text(char **text, const uint8_t *data, size_t size, bool may_be_json,
		     struct neutron_error *error);

#endif
