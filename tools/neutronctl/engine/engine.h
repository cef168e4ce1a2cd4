/* SPDX-License-Identifier: MIT */
/* Runs a whole model: its graphs on a device, and the operators between them on the host. */
#ifndef NEUTRONCTL_ENGINE_ENGINE_H
#define NEUTRONCTL_ENGINE_ENGINE_H

#include <float.h>
#include <limits.h>

#include <neutron/neutron.h>

#include "neutronctl/engine/feed.h"
#include "neutronctl/model.h"

#define WHOLE_MODEL UINT_MAX

struct engine_settings {
	const char *device;
	unsigned int graph;
	unsigned int timeout_ms;
	unsigned int lane_count;
	bool dry_run;
};

/* clang-format off */
#define ENGINE_DEFAULTS { .graph = WHOLE_MODEL, .lane_count = 1 }

#define ENGINE_OPTIONS(settings) \
	{ "device", 'd', "DEVICE", "a node, or sim (default: $NEUTRON_DEVICE, or the first " \
	  "Neutron node)", .text = &(settings)->device }, \
	{ "graph", 0, "N", "run Neutron graph N alone, with its own inputs and outputs", \
	  .number = &(settings)->graph, .max = INT_MAX }, \
	{ "timeout", 0, "MS", "fail a job after this long on the NPU (default: 60000)", \
	  .number = &(settings)->timeout_ms, .min = 1, .max = INT_MAX }

#define DRY_RUN_OPTION(settings) \
	{ "dry-run", 0, NULL, "only submit the graphs, and read no outputs; a virtual NPU then " \
	  "takes models built for silicon", .flag = &(settings)->dry_run }

#define TOLERANCE_OPTION(tolerance) \
	{ "tolerance", 0, "T", "let elements differ by T: in steps if they are quantised " \
	  "(default: 0)", .real = (tolerance), .max = FLT_MAX }
/* clang-format on */

enum stage {
	STAGE_INPUT,
	STAGE_SUBMIT,
	STAGE_WAIT,
	STAGE_NPU,
	STAGE_OUTPUT,
	STAGE_HOST,
	STAGE_COUNT,
};

/* What a graph's step knows about one of its operands. */
struct port {
	/* The quantise or dequantise step that is done on the way, or IR_NONE. */
	int32_t fused_step;
	/* The model's input that nothing else reads, so that it can come straight from its feed. */
	int32_t feed;
	bool npu_channels_last;
};

struct graph_step {
	const struct neutron_graph *graph;
	struct neutron_session *session;
	struct port *inputs, *outputs;
};

/* One inference at a time, with tensors and jobs of its own. */
struct lane {
	const struct engine *engine;
	struct plan plan;
	struct neutron_job **jobs; /* for each step */
	const struct feed *feeds; /* for each of the model's inputs */
	uint32_t step;
	bool in_flight;
	uint64_t stage_ns[STAGE_COUNT], stage_start;
};

struct engine {
	struct engine_settings settings;
	struct model model;
	struct neutron_device *device;
	struct lane *lanes;
	const struct ir_graph *ir; /* the first lane's; all are alike */
	struct graph_step *steps; /* zeroed for a host step */
	const struct port **feed_ports; /* for each of the model's inputs; NULL if it has none */
	uint32_t graph_count, host_count, fused_count;
};

const char *stage_name(enum stage stage);

/*
 * Zero the engine, set its settings and open its model; then load it, which needs no device, and
 * connect it. Free it whatever the outcome.
 */
int engine_load(struct engine *engine, struct neutron_error *error);
int engine_connect(struct engine *engine, struct neutron_error *error);
void engine_free(struct engine *engine);

/* One feed for each of the model's inputs, from @paths, or made up if that is NULL. */
int engine_load_feeds(const struct engine *engine, const char *const *paths,
		      const struct feed_settings *settings, struct feed **feeds,
		      struct neutron_error *error);
void engine_free_feeds(const struct engine *engine, struct feed *feeds);
/* Fail unless there are files for @sets sets of inputs, and for as many outputs or for none. */
int engine_check_counts(const struct engine *engine, size_t inputs, size_t expected, size_t sets,
			struct neutron_error *error);

/*
 * An inference goes on until it has submitted a graph. While it is in flight, resume it: that waits
 * for the graph and goes on to the next. The feeds must last until it is done.
 */
int lane_start(struct lane *lane, const struct feed *feeds, struct neutron_error *error);
int lane_resume(struct lane *lane, struct neutron_error *error);
int lane_run(struct lane *lane, const struct feed *feeds, struct neutron_error *error);

static inline const struct ir_tensor *engine_output(const struct engine *engine, uint32_t index)
{
	return &engine->ir->tensors[engine->ir->outputs[index]];
}

static inline const void *lane_output(const struct lane *lane, uint32_t index)
{
	return lane->plan.data[lane->plan.ir.outputs[index]];
}

#endif
