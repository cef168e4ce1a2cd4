/* SPDX-License-Identifier: MIT */
/* Run a model whose outputs are known, and fail unless the device gives them. */
#ifndef NEUTRONCTL_KNOWN_ANSWER_H
#define NEUTRONCTL_KNOWN_ANSWER_H

#include "neutronctl/execution.h"

struct known_answer {
	/* NULL for the built-in model, which only the virt target can run. */
	const char *model_path;
	struct model_settings model;
	struct execution_settings execution;
	struct input_settings input_settings;
	struct word_list inputs, expected;
	double tolerance;
};

/* Return how many values were compared; -EDOM if any is wrong; or another negative errno. */
int64_t known_answer_check(const struct known_answer *answer, struct neutron_error *error);

#endif
