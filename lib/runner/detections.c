// SPDX-License-Identifier: MIT
/* The boxes of an inference. It keeps its detector until the options change. */
#include <stdlib.h>

#include <neutron/results.h>

#include "base/error.h"
#include "base/options.h"
#include "base/util.h"
#include "runner/access.h"

/* No head has more, so a detector that is shown one more refuses the model. */
#define MAX_OUTPUTS 5

struct decoding {
	struct neutron_detector *detector;
	struct neutron_detector_options options;
	enum neutron_type types[MAX_OUTPUTS];
};

static void free_decoding(void *state)
{
	neutron_detector_free(((struct decoding *)state)->detector);
	free(state);
}

static bool are_equal(const struct neutron_detector_options *a,
		      const struct neutron_detector_options *b)
{
	return a->head == b->head && a->units == b->units && a->classes == b->classes &&
	       a->max_detections == b->max_detections && a->threshold == b->threshold &&
	       a->iou == b->iou;
}

int neutron_inference_get_detections(struct neutron_inference *inference,
				     const struct neutron_detector_options *options,
				     const struct neutron_mapping *mapping,
				     const struct neutron_detection **detections, size_t *count,
				     struct neutron_error *error)
{
	struct attachment *attachment = inference_attachment(inference, ATTACHMENT_DETECTIONS);
	const struct neutron_runner_info *info = neutron_inference_get_info(inference);
	uint32_t output_count = MIN(info->output_count, MAX_OUTPUTS);
	struct neutron_tensor tensors[MAX_OUTPUTS];
	const struct neutron_tensor *outputs[MAX_OUTPUTS];
	struct decoding wanted = { 0 }, *decoding;
	const void *data[MAX_OUTPUTS];
	int ret = options_copy(&wanted.options, sizeof(wanted.options),
			       SIZE_THROUGH(struct neutron_detector_options, iou), options, error);

	for (uint32_t i = 0; !ret && i < output_count; i++) {
		outputs[i] = &tensors[i];
		ret = inference_peek_output(inference, i, &tensors[i], &data[i], error);
		wanted.types[i] = ret ? NEUTRON_TYPE_UNKNOWN : tensors[i].type;
	}
	if (ret)
		return ret;
	if (!info->input_count)
		return failure(error, -ENOTSUP, "cannot decode boxes: the model has no input");

	decoding = attachment->state ?: calloc(1, sizeof(*decoding));
	if (!decoding)
		return out_of_memory(error);
	*attachment = (struct attachment){ decoding, free_decoding };

	if (!decoding->detector || !are_equal(&decoding->options, &wanted.options) ||
	    memcmp(decoding->types, wanted.types, sizeof(wanted.types)) != 0) {
		ret = neutron_detector_create(&wanted.detector, info->inputs[0], outputs,
					      output_count, options, error);
		if (ret)
			return ret;
		neutron_detector_free(decoding->detector);
		*decoding = wanted;
	}
	neutron_detector_run(decoding->detector, data, mapping, detections, count);
	return 0;
}
