// SPDX-License-Identifier: MIT
/* A set of files for a model's inputs. */
#include <stdlib.h>

#include "base/error.h"
#include "neutronctl/amounts.h"
#include "neutronctl/engine/engine.h"
#include "neutronctl/memory.h"

int engine_check_counts(const struct engine *engine, size_t inputs, size_t expected, size_t sets,
			struct neutron_error *error)
{
	const struct ir_graph *ir = engine->ir;

	if (inputs != sets * ir->input_count)
		return failure(
			error, -EINVAL,
			"%s takes %u input%s, but -i names %zu; 'neutronctl inspect' describes them",
			engine->model.path, ir->input_count, plural(ir->input_count), inputs);
	if (expected && expected != sets * ir->output_count)
		return failure(error, -EINVAL,
			       "there %s %zu output%s to compare, but --expect names %zu",
			       sets * ir->output_count == 1 ? "is" : "are", sets * ir->output_count,
			       plural(sets * ir->output_count), expected);
	return 0;
}

/* Ignoring these options would give wrong results with no sign of it. */
static int check_image_options(const struct feed *feeds, uint32_t count,
			       const struct feed_settings *settings, struct neutron_error *error)
{
	if (!settings->normalize && !settings->bgr && !settings->signed_pixels)
		return 0;
	for (uint32_t i = 0; i < count; i++)
		if (feeds[i].kind == FEED_IMAGE)
			return 0;
	return failure(
		error, -EINVAL,
		"--mean, --std, --bgr and --signed-pixels are for a PNG, JPEG or BMP input, and there is none; prepare a raw or .npy input beforehand");
}

int engine_load_feeds(const struct engine *engine, const char *const *paths,
		      const struct feed_settings *settings, struct feed **feeds,
		      struct neutron_error *error)
{
	const struct ir_graph *ir = engine->ir;
	struct feed_settings for_model = *settings;
	int ret = 0;

	for_model.executorch = engine->model.info->container == NEUTRON_CONTAINER_PTE;
	*feeds = zero_alloc(ir->input_count, sizeof(**feeds));
	for (uint32_t i = 0; i < ir->input_count && !ret; i++) {
		const struct ir_tensor *tensor = &ir->tensors[ir->inputs[i]];

		ret = paths ? feed_load(&(*feeds)[i], tensor, paths[i], &for_model, error) :
			      feed_make_up(&(*feeds)[i], tensor, error);
	}
	return ret ?: check_image_options(*feeds, ir->input_count, settings, error);
}

void engine_free_feeds(const struct engine *engine, struct feed *feeds)
{
	for (uint32_t i = 0; feeds && i < engine->ir->input_count; i++)
		feed_free(&feeds[i]);
	free(feeds);
}
