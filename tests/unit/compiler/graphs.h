/* SPDX-License-Identifier: MIT */
/* Building and running small models. A failure fails the test. */
#ifndef COMPILER_TEST_GRAPHS_H
#define COMPILER_TEST_GRAPHS_H

#include <neutron/model.h>

#include "compiler/compiler.h"

/* A list and its length, as two arguments. */
#define LIST(...) \
	((int32_t[]){ __VA_ARGS__ }), (sizeof((int32_t[]){ __VA_ARGS__ }) / sizeof(int32_t))

/* An 8-bit one gets the scale 1/16 and the zero point 0. */
int32_t add_tensor(struct ir_graph *graph, enum neutron_type type, const int32_t *shape,
		   uint32_t rank);
int32_t add_integers(struct ir_graph *graph, const int32_t *values, uint32_t count);
struct ir_node *add_node(struct ir_graph *graph, enum ir_op op, int32_t *inputs,
			 uint32_t input_count, int32_t *outputs, uint32_t output_count);
/* A node with one output of @type that has the first input's shape. Returns that output. */
int32_t apply(struct ir_graph *graph, enum ir_op op, enum neutron_type type, int32_t *inputs,
	      uint32_t input_count);
void set_interface(struct ir_graph *graph, const int32_t *inputs, uint32_t input_count,
		   const int32_t *outputs, uint32_t output_count);

/* Export the graph and compile the file. @options may be NULL. */
int compile_graph(const struct ir_graph *graph, const struct compile_options *options,
		  struct compile_result *result, struct neutron_error *error);
struct compile_result compile_bytes(const void *data, size_t size);

/* Run a converted model on "sim". Its inputs lie end to end, and so do the outputs, to be freed. */
void *run_on_sim(const void *data, size_t size, const void *inputs, size_t input_bytes,
		 size_t *output_bytes);

#endif
