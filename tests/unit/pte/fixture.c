// SPDX-License-Identifier: MIT
#include "fixture.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

#define DIRECTORY "tests/models/pte/"

void *fixture_read(const char *name, const char *extension, size_t *size)
{
	char path[256];

	snprintf(path, sizeof(path), DIRECTORY "%s.%s", name, extension);
	return read_file(path, size);
}

int fixture_compile(struct fixture *fixture, const char *name, const char *target,
		    const struct pte_compile_options *pte)
{
	struct compile_options options = { .target = target, .pte = pte };

	snprintf(fixture->name, sizeof(fixture->name), "%s", name);
	fixture->source = fixture_read(name, "pte", &fixture->source_size);
	return compile_model(fixture->source, fixture->source_size, &options, &fixture->result,
			     &fixture->error);
}

int fixture_compile_synthetic(struct fixture *fixture, struct synthetic *program,
			      const int32_t *inputs, size_t input_count, const int32_t *outputs,
			      size_t output_count)
{
	synthetic_end_method(program, "forward", inputs, input_count, outputs, output_count);
	return fixture_compile_methods(fixture, program, NULL);
}

int fixture_compile_methods(struct fixture *fixture, struct synthetic *program,
			    const struct pte_compile_options *pte)
{
	fixture->source = synthetic_file(program, &fixture->source_size);
	return compile_model(fixture->source, fixture->source_size,
			     &(struct compile_options){ .pte = pte }, &fixture->result,
			     &fixture->error);
}

int fixture_compile_listing(struct fixture *fixture, const char *listing,
			    const struct pte_compile_options *pte)
{
	struct synthetic program = { 0 };

	snprintf(fixture->name, sizeof(fixture->name), "%s", listing);
	listing_add_method(&program, "forward", listing);
	return fixture_compile_methods(fixture, &program, pte);
}

void fixture_open(struct fixture *fixture, const char *name, const struct pte_compile_options *pte)
{
	if (fixture_compile(fixture, name, NULL, pte))
		fail_msg("%s: %s", name, fixture->error.message);
	assert_sound_memory_plan(&fixture->result);
}

void fixture_close(struct fixture *fixture)
{
	compile_result_free(&fixture->result);
	free(fixture->source);
}

void fixtures_visit(const char *start, void (*visit)(const char *name))
{
	char pattern[256];
	glob_t found;

	snprintf(pattern, sizeof(pattern), DIRECTORY "%spte", start);
	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		*strrchr(found.gl_pathv[i], '.') = '\0';
		visit(found.gl_pathv[i] + strlen(DIRECTORY));
	}
	globfree(&found);
}

const struct report_node *fixture_node(const struct fixture *fixture, const char *name)
{
	const struct compile_report *report = &fixture->result.report;

	for (uint32_t i = 0; i < report->node_count; i++)
		if (!strcmp(report->nodes[i].name, name))
			return &report->nodes[i];
	fail_msg("%s has no node %s", fixture->name, name);
	abort();
}

void assert_reason(const struct fixture *fixture, const char *node, const char *cause)
{
	const char *reason = fixture_node(fixture, node)->reason;

	if (!reason || !strstr(reason, cause))
		fail_msg("%s: %s: \"%s\" lacks \"%s\"", fixture->name, node, reason ?: "delegated",
			 cause);
}

static double output_step(const struct plan *plan, uint32_t output)
{
	for (uint32_t i = 0; i < plan->ir.node_count; i++)
		if (plan->ir.nodes[i].outputs[0] == plan->ir.outputs[output] &&
		    plan->steps[i].quantization.scale > 0)
			return plan->steps[i].quantization.scale;
	return 1e-3;
}

static double largest_difference(const float *actual, const uint8_t *expected, size_t count)
{
	double largest = 0;

	for (size_t i = 0; i < count; i++) {
		float wanted;

		memcpy(&wanted, expected + i * sizeof(wanted), sizeof(wanted));
		assert_true(isfinite(actual[i]) && isfinite(wanted));
		largest = fmax(largest, fabsf(actual[i] - wanted));
	}
	return largest;
}

void assert_runner_within(struct model_runner *runner, const char *name, double steps)
{
	size_t io_size, size, offset = 0;
	uint8_t *io = fixture_read(name, "io", &io_size);
	struct neutron_error error;
	void *tensor;

	for (uint32_t i = 0; (tensor = model_runner_tensor(runner, NEUTRON_INPUT, i, &size)); i++) {
		assert_true(offset + size <= io_size);
		memcpy(tensor, io + offset, size);
		offset += size;
	}
	assert_ok(model_runner_run(runner, &error), &error);
	for (uint32_t i = 0; (tensor = model_runner_tensor(runner, NEUTRON_OUTPUT, i, &size));
	     i++) {
		double distance;

		assert_true(offset + size <= io_size);
		distance = largest_difference(tensor, io + offset, size / sizeof(float)) /
			   output_step(runner->plan, i);
		if (distance > steps + 0.01)
			fail_msg("%s: output %u is %.2f steps off", name, i, distance);
		offset += size;
	}
	assert_int_equal(offset, io_size);
	free(io);
}

void assert_outputs_within(const struct fixture *fixture, double steps)
{
	struct neutron_error error;
	struct model_runner runner;

	if (model_runner_open(&runner, fixture->result.data, fixture->result.size, &error))
		fail_msg("%s: %s", fixture->name, error.message);
	assert_runner_within(&runner, fixture->name, steps);
	model_runner_close(&runner);
}

void host_open(struct model_runner *runner, const void *data, size_t size, const char *name)
{
	struct neutron_error error;

	if (model_runner_open_host(runner, data, size, &error))
		fail_msg("%s: %s", name, error.message);
}

void reading_open(struct reading *reading, const void *data, size_t size, const char *method)
{
	struct neutron_error error;
	uint64_t operands = 0;
	uint32_t index = 0;

	*reading = (struct reading){ 0 };
	assert_ok(pte_read((struct neutron_blob){ data, size }, &reading->program, &error), &error);
	while (method && strcmp(reading->program->methods[index].name, method) != 0)
		assert_true(++index < reading->program->method_count);
	assert_ok(dataflow_read(reading->program, &reading->program->methods[index],
				&reading->graph, &operands, &reading->flow, &error),
		  &error);
}

void reading_close(struct reading *reading)
{
	ir_graph_free(&reading->graph);
	pte_free(reading->program);
}

static bool overlap(const struct flow_tensor *a, const struct flow_tensor *b)
{
	return a->stored.planned && b->stored.planned &&
	       a->stored.memory_id == b->stored.memory_id &&
	       a->stored.memory_offset < b->stored.memory_offset + b->bytes &&
	       b->stored.memory_offset < a->stored.memory_offset + a->bytes;
}

static int64_t last_use(const struct flow_tensor *tensor)
{
	if (tensor->is_output)
		return INT64_MAX;
	return tensor->user_count ? (int64_t)tensor->users[tensor->user_count - 1] :
				    tensor->producer;
}

/* A view has no instruction, and an operator that works in place has side effects. */
static bool may_share(const struct dataflow *flow, const struct flow_tensor *later)
{
	return later->producer != IR_NONE && (!flow->nodes[later->producer].instruction ||
					      flow->graph->nodes[later->producer].has_side_effects);
}

void assert_sound_memory_plan(const struct compile_result *result)
{
	struct reading reading;
	const struct flow_tensor *tensors;

	reading_open(&reading, result->data, result->size, "forward");
	assert_null(reading.flow.reason);
	tensors = reading.flow.tensors;
	for (uint32_t i = 0; i < reading.graph.tensor_count; i++) {
		for (uint32_t j = 0; j < reading.graph.tensor_count; j++) {
			const struct flow_tensor *earlier = &tensors[i], *later = &tensors[j];

			if (i != j && earlier->producer <= later->producer &&
			    overlap(earlier, later) && last_use(earlier) >= later->producer &&
			    !may_share(&reading.flow, later))
				fail_msg("value %u overwrites value %u", later->value,
					 earlier->value);
		}
	}
	reading_close(&reading);
}
