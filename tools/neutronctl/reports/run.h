/* SPDX-License-Identifier: MIT */
/* What the run verb says about one inference. */
#ifndef NEUTRONCTL_REPORTS_RUN_H
#define NEUTRONCTL_REPORTS_RUN_H

#include "neutronctl/execution.h"
#include "neutronctl/reports/detections.h"

struct run_report {
	const struct execution *execution;
	unsigned int top;
	double tolerance;
	bool is_one_of_many;
	struct labels labels;
	/* The first output that differs from its reference, and how many do. */
	struct neutron_error mismatch;
	size_t mismatch_count;
};

/* One set of files: the inputs, and perhaps the references. */
struct run_set {
	const char *const *input_paths, *const *expected_paths;
	struct input_file *input_files;
	void **expected;
};

/* Describe the latest inference in @result. */
void run_report_add(struct run_report *run, struct json_object *result, const struct run_set *set);
void run_report_print(const struct run_report *run, struct json_object *result);

#endif
