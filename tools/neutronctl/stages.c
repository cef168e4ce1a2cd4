// SPDX-License-Identifier: MIT
#include "neutronctl/stages.h"

#include "base/util.h"

const char *stage_name(enum stage stage)
{
	static const char *const names[STAGE_COUNT] = {
		[STAGE_INPUT] = "input", [STAGE_SUBMIT] = "submit", [STAGE_WAIT] = "wait",
		[STAGE_NPU] = "npu",	 [STAGE_OUTPUT] = "output", [STAGE_HOST] = "host",
		[STAGE_FRAME] = "frame", [STAGE_BOXES] = "boxes",
	};

	return stage < STAGE_COUNT ? names[stage] : "total";
}

bool stage_is_used(const struct execution *execution, enum stage stage)
{
	if (stage == STAGE_FRAME)
		return execution->has_frame;
	return stage != STAGE_BOXES || execution->settings.detection.enabled;
}

uint64_t stage_ns(const struct execution *execution, enum stage stage)
{
	const struct neutron_inference_timings *timings =
		neutron_inference_get_timings(execution->inferences[0]);
	/* The library counts the frame as input. */
	uint64_t frame_ns = MIN(execution->frame_ns, timings->input_ns);
	const uint64_t ns[STAGE_COUNT] = {
		[STAGE_FRAME] = frame_ns,
		[STAGE_INPUT] = timings->input_ns - frame_ns,
		[STAGE_SUBMIT] = timings->submit_ns,
		[STAGE_WAIT] = timings->wait_ns,
		[STAGE_NPU] = timings->device_ns,
		[STAGE_OUTPUT] = timings->output_ns,
		[STAGE_HOST] = timings->host_ns,
		[STAGE_BOXES] = execution->boxes_ns,
	};

	return ns[stage];
}
