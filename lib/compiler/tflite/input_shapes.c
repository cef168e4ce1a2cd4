// SPDX-License-Identifier: MIT
#include "compiler/tflite/input_shapes.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "ir/tflite/revise.h"

static const struct tflite_tensor *input_of(const struct tflite_model *model, uint32_t index)
{
	return &model->tensors[fb_i32_at(model->inputs, index)];
}

/* Converters store 1 for a size that they do not know. That suits a batch, but not a height. */
static int refuse_placeholder(const struct tflite_tensor *input, struct neutron_error *error)
{
	for (uint32_t axis = 1; axis < input->shape.rank; axis++)
		if (tflite_open_axis(input, axis) == (int)axis && input->shape.sizes[axis] <= 1)
			return failure(
				error, -ENOTSUP,
				"the model has a dynamic shape: axis %u of input \"%.100s\" has no fixed size; give the sizes with --input-shapes, such as 1x224x224x3",
				axis, input->name);
	return 0;
}

/* Returns what follows the shape, or NULL if there is no shape. */
static const char *parse_shape(const char *text, struct shape *shape)
{
	for (;;) {
		char *end;
		unsigned long size = strtoul(text, &end, 10);

		if (!isdigit((unsigned char)*text) || !size || size > INT32_MAX ||
		    shape->rank == NEUTRON_MAX_RANK)
			return NULL;
		shape->sizes[shape->rank++] = (int32_t)size;
		if (*end != 'x')
			return end;
		text = end + 1;
	}
}

/* LiteRT's strict rule: only the sizes that the model leaves open may change. */
static int check_shape(const struct tflite_tensor *input, const struct shape *shape,
		       struct neutron_error *error)
{
	if (shape->rank != input->shape.rank)
		return failure(error, -EINVAL,
			       "input \"%.100s\" has %u axes, but %u sizes are given", input->name,
			       input->shape.rank, shape->rank);
	for (uint32_t axis = 0; axis < shape->rank; axis++)
		if (shape->sizes[axis] != input->shape.sizes[axis] &&
		    tflite_open_axis(input, axis) != (int)axis)
			return failure(
				error, -EINVAL,
				"axis %u of input \"%.100s\" is fixed at %d, and cannot be %d",
				axis, input->name, input->shape.sizes[axis], shape->sizes[axis]);
	return 0;
}

int input_shapes_choose(const struct tflite_model *model, const char *text, struct shape **shapes,
			struct neutron_error *error)
{
	uint32_t count = model->inputs.count;
	const char *next = text;
	int ret = 0;

	if (!text) {
		for (uint32_t i = 0; !ret && i < count; i++)
			ret = refuse_placeholder(input_of(model, i), error);
		return ret;
	}
	*shapes = calloc(count + 1, sizeof(**shapes));
	if (!*shapes)
		return out_of_memory(error);
	for (uint32_t i = 0; !ret && i < count; i++) {
		/* An empty entry keeps the stored shape, as a scalar must. */
		if (*next && *next != ',')
			next = parse_shape(next, &(*shapes)[i]);
		else
			(*shapes)[i] = input_of(model, i)->shape;
		if (!next || *next++ != (i + 1 < count ? ',' : '\0'))
			return failure(
				error, -EINVAL,
				"'%.64s' is not a shape such as 1x224x224x3 for each of the model's %u inputs, with commas between them",
				text, count);
		ret = check_shape(input_of(model, i), &(*shapes)[i], error);
	}
	return ret;
}
