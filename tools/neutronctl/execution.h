/* SPDX-License-Identifier: MIT */
/* A model on a runner, as the options of run, bench and selftest ask for it. */
#ifndef NEUTRONCTL_EXECUTION_H
#define NEUTRONCTL_EXECUTION_H

#include <float.h>
#include <limits.h>

#include <neutron/runner.h>

#include "neutronctl/detections.h"
#include "neutronctl/inputs/input_file.h"
#include "neutronctl/model.h"

#define WHOLE_MODEL UINT_MAX

struct execution_settings {
	const char *device;
	unsigned int graph;
	unsigned int timeout_ms;
	unsigned int inference_count;
	bool dry_run;
	struct detection_settings detection;
	/* Nothing reads the outputs but the detector, which needs no floats. */
	bool boxes_only;
};

/* clang-format off */
#define EXECUTION_DEFAULTS { .graph = WHOLE_MODEL, .inference_count = 1 }

#define EXECUTION_OPTIONS(settings) \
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

struct execution {
	struct execution_settings settings;
	struct model model;
	/* After execution_load(): */
	struct neutron_runner_info *info;
	struct neutron_detector_info detector;
	/* After execution_connect(): */
	struct neutron_device *device;
	struct neutron_inference *inferences[NEUTRON_MAX_JOBS];
	const void **output_data; /* of the first inference */
	struct neutron_quantization *quantizations; /* of the inputs, once they have been checked */
	/* After execution_run(): */
	bool has_frame;
	struct neutron_mapping mapping;
	struct detections detections;
	uint64_t frame_ns, boxes_ns;
};

/*
 * Zero the execution, set its settings and open its model; then load it, which needs no device, and
 * connect it. Free it whatever the outcome.
 */
int execution_load(struct execution *execution, struct neutron_error *error);
int execution_connect(struct execution *execution, struct neutron_error *error);
void execution_free(struct execution *execution);

/* One file for each of the model's inputs, from @paths, or made up if that is NULL. */
int execution_load_inputs(const struct execution *execution, const char *const *paths,
			  const struct input_settings *settings, struct input_file **input_files,
			  struct neutron_error *error);
/* Warn of values that the model would clip. It must be connected. */
void execution_check_ranges(struct execution *execution, const struct input_file *input_files);
void execution_free_inputs(const struct execution *execution, struct input_file *input_files);
/* Fail unless there are files for @sets sets of inputs, and for as many outputs or for none. */
int execution_check_counts(const struct execution *execution, size_t inputs, size_t expected,
			   size_t sets, struct neutron_error *error);

int execution_set_inputs(struct execution *execution, struct neutron_inference *inference,
			 const struct input_file *input_files, struct neutron_error *error);
/* Decode the boxes of an inference that has ended, if the settings ask for them. */
int execution_detect(struct execution *execution, struct neutron_inference *inference,
		     struct neutron_error *error);
/* Set the inputs of the first inference, run it, and decode its boxes. */
int execution_run(struct execution *execution, const struct input_file *input_files,
		  struct neutron_error *error);

static inline const struct neutron_tensor *execution_output(const struct execution *execution,
							    uint32_t index)
{
	return execution->info->outputs[index];
}

/* Which framework's rounding and layouts the model's inputs follow. */
static inline uint32_t execution_frame_flags(const struct execution *execution)
{
	return execution->info->container == NEUTRON_CONTAINER_PTE ? NEUTRON_FRAME_EXECUTORCH : 0;
}

#endif
