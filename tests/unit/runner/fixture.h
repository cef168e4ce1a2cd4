/* SPDX-License-Identifier: MIT */
/* Small models that keep all but their RELUs on the host, as NXP's converter keeps some operators. */
#ifndef RUNNER_TEST_FIXTURE_H
#define RUNNER_TEST_FIXTURE_H

#include <errno.h>
#include <stdlib.h>

#include <neutron/runner.h>

#include "unit/compiler/graphs.h"
#include "support/test.h"

extern struct neutron_error error;

#define ok(call) assert_ok(call, &error)
#define refused(call, code, cause) assert_refused(call, code, &error, cause)

#define OPTIONS(...)                                                                      \
	(&(struct neutron_runner_options){ .size = sizeof(struct neutron_runner_options), \
					   __VA_ARGS__ })

struct file {
	void *data; /* to be freed */
	size_t size;
};

/* Each run of RELUs becomes a Neutron graph. It frees @graph. */
struct file delegate_relus(struct ir_graph *graph);

/* On a sim of its own. The file is overwritten and freed, which the runner must not notice. */
struct neutron_runner *load_file(struct file file, const struct neutron_runner_options *options);
/* The only inference of such a runner. */
struct neutron_inference *load_graph(struct ir_graph *graph, uint32_t flags);

int32_t add_transposition(struct ir_graph *graph, int32_t input, const int32_t *order,
			  uint32_t rank);

#define RELAY_SIZE 48

/*
 * float32 in and out, with @graphs graphs. Before each, the host adds a constant: element i gains i % 3
 * steps of 1/16.
 */
struct file relay_model(uint32_t graphs);
void relay_fill(float *input, int seed);
bool relay_is_right(const float *output, int seed, uint32_t graphs);

#endif
