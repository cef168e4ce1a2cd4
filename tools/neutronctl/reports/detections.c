// SPDX-License-Identifier: MIT
#include "neutronctl/reports/detections.h"

#include <inttypes.h>

#include "neutronctl/amounts.h"

void detections_describe(struct detections detections, const struct labels *labels,
			 struct json_object *result)
{
	struct json_object *list = report_add_array(result, "detections");

	for (size_t i = 0; i < detections.count; i++) {
		const struct neutron_detection *found = &detections.all[i];
		struct json_object *entry = report_add_object(list, NULL), *box;

		report_add_int(entry, "class", found->class_index);
		report_add_string(entry, "label", labels_name(labels, found->class_index));
		report_add_real(entry, "score", found->score);
		box = report_add_array(entry, "box");
		report_add_real(box, NULL, found->x0);
		report_add_real(box, NULL, found->y0);
		report_add_real(box, NULL, found->x1);
		report_add_real(box, NULL, found->y1);
	}
}

void detections_print(struct json_object *result)
{
	size_t count = report_length(result, "detections");

	printf("%zu detection%s%s\n", count, plural(count),
	       count ? "\n  class   score      x0      y0      x1      y1" : "");
	for (size_t i = 0; i < count; i++) {
		struct json_object *entry = report_element(result, "detections", i);
		const char *label = report_string(entry, "label", "");

		printf("  %5" PRId64 "  %6.4f", report_int(entry, "class"),
		       report_real(entry, "score"));
		for (size_t edge = 0; edge < report_length(entry, "box"); edge++)
			printf(" %7.1f", report_real(report_element(entry, "box", edge), NULL));
		printf("%s%s\n", *label ? "  " : "", label);
	}
}
