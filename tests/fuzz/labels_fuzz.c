// SPDX-License-Identifier: MIT
/* A label file is refused, or gives names that are safe on a terminal. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "labels/labels.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_printable(const char *name)
{
	char *copy = strdup(name);

	text_make_printable(copy);
	if (strcmp(copy, name) != 0)
		abort();
	free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const size_t class_counts[] = { 1, 3, 10, LABELS_ANY_COUNT };

	for (size_t i = 0; i < ARRAY_SIZE(class_counts); i++) {
		struct neutron_error error;
		struct labels labels;
		int ret = labels_decode(&labels, data, size, class_counts[i],
					size % 2 ? LABELS_AUTO : size / 2 % 5, &error);

		for (size_t n = 0; !ret && n < labels.count; n++)
			if (labels.names[n])
				check_printable(labels.names[n]);
		labels_free(&labels);
	}
	return 0;
}
