// SPDX-License-Identifier: MIT
#include <math.h>

#include "ops/operator.h"

/* Bilinear positions are in fixed point. */
#define ONE 1024

/* The two inputs that an output lies between. */
struct neighbours {
	size_t index[2];
	int64_t weight[2];
};

int resize_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_operand *input = instruction->inputs, *output = instruction->outputs;
	uint32_t align_corners = instruction->parameters.resize.align_corners;
	uint32_t half_pixel_centers = instruction->parameters.resize.half_pixel_centers;

	if (input->rank != 4 || output->rank != 4)
		return failure(error, -EINVAL, "the input and the output must have 4 axes");
	if (output->shape[0] != input->shape[0] || output->shape[3] != input->shape[3])
		return op_wrong_shape(error);
	if (align_corners > 1 || half_pixel_centers > 1)
		return failure(error, -EINVAL, "a flag is neither 0 nor 1");
	if (instruction->opcode == ISA_RESIZE_NEAREST_NEIGHBOR)
		return op_check_same_type(instruction, error);
	if (align_corners && half_pixel_centers)
		return failure(error, -EINVAL,
			       "align_corners and half_pixel_centers exclude each other");
	return op_check_all_int8(instruction, error);
}

/* With aligned corners the gaps between pixels are matched up, and otherwise the pixels. */
static void scale_of(const struct isa_instruction *instruction, int axis, int64_t *inputs,
		     int64_t *outputs)
{
	*inputs = instruction->inputs[0].shape[axis];
	*outputs = instruction->outputs[0].shape[axis];
	if (instruction->parameters.resize.align_corners && *outputs > 1) {
		--*inputs;
		--*outputs;
	}
}

static size_t nearest(const struct isa_instruction *instruction, int axis, size_t output)
{
	float centre = instruction->parameters.resize.half_pixel_centers ? 0.5f : 0;
	int64_t inputs, outputs;
	float position;

	scale_of(instruction, axis, &inputs, &outputs);
	position = ((float)output + centre) * ((float)inputs / (float)outputs);
	if (instruction->parameters.resize.align_corners)
		position = roundf(position);
	return MIN((size_t)position, instruction->inputs[0].shape[axis] - 1);
}

void resize_nearest_run(const struct op_call *call)
{
	const struct isa_instruction *instruction = call->instruction;
	const uint32_t *from = instruction->inputs[0].shape, *to = instruction->outputs[0].shape;
	size_t pixel = from[3] * isa_type_size(instruction->inputs[0].type);
	const uint8_t *input = call->inputs[0];
	uint8_t *output = call->outputs[0];

	for (size_t row = 0; row < (size_t)to[0] * to[1] && !op_cancelled(call); row++) {
		size_t source = row / to[1] * from[1] + nearest(instruction, 1, row % to[1]);

		for (size_t x = 0; x < to[2]; x++, output += pixel)
			memmove(output,
				input + (source * from[2] + nearest(instruction, 2, x)) * pixel,
				pixel);
	}
}

static struct neighbours neighbours_of(const struct isa_instruction *instruction, int axis,
				       size_t output)
{
	int64_t last = instruction->inputs[0].shape[axis] - 1;
	int64_t inputs, outputs, step, position;

	scale_of(instruction, axis, &inputs, &outputs);
	step = (ONE * inputs + outputs / 2) / outputs;
	position = (int64_t)output * step;
	if (instruction->parameters.resize.half_pixel_centers)
		position += step / 2 - ONE / 2;
	position = MIN(MAX(position, 0), last * ONE);

	return (struct neighbours){
		.index = { position / ONE, (position + ONE - 1) / ONE },
		.weight = { ONE - position % ONE, position % ONE },
	};
}

static void interpolate(const int8_t *image, const uint32_t *shape, const struct neighbours *y,
			const struct neighbours *x, int8_t *output)
{
	const int8_t *pixels[4];
	int32_t weights[4];

	for (int i = 0; i < 4; i++) {
		pixels[i] = image + (y->index[i / 2] * shape[2] + x->index[i % 2]) * shape[3];
		weights[i] = (int32_t)(y->weight[i / 2] * x->weight[i % 2]);
	}
	for (size_t c = 0; c < shape[3]; c++) {
		int32_t sum = 0;

		for (int i = 0; i < 4; i++)
			sum += pixels[i][c] * weights[i];
		output[c] = (int8_t)((sum + (sum > 0 ? ONE : -ONE) * ONE / 2) / (ONE * ONE));
	}
}

void resize_bilinear_run(const struct op_call *call)
{
	const struct isa_instruction *instruction = call->instruction;
	const uint32_t *to = instruction->outputs[0].shape;
	size_t image_size = operand_span(instruction->inputs, 1, 4);
	const int8_t *image = call->inputs[0];
	int8_t *output = call->outputs[0];

	for (size_t batch = 0; batch < to[0]; batch++, image += image_size) {
		for (size_t row = 0; row < to[1] && !op_cancelled(call); row++) {
			struct neighbours y = neighbours_of(instruction, 1, row);

			for (size_t column = 0; column < to[2]; column++, output += to[3]) {
				struct neighbours x = neighbours_of(instruction, 2, column);

				interpolate(image, instruction->inputs[0].shape, &y, &x, output);
			}
		}
	}
}
