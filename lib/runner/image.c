// SPDX-License-Identifier: MIT
/* An input that is an image: pixels enter its shortcut as late as they can. */
#include "base/error.h"
#include "base/util.h"
#include "runner/runner.h"

#define SIGN_BIT 0x80

static bool is_grey_or_rgb(int32_t channels)
{
	return channels == 1 || channels == 3;
}

/* Where both fit, a .pte's shape is CHW and a .tflite's HWC. */
static int find_geometry(const struct neutron_runner_info *info, uint32_t index,
			 struct image_target *target, struct neutron_error *error)
{
	const struct neutron_tensor *tensor = info->inputs[index];
	size_t element_size = neutron_type_size(tensor->type);
	uint32_t kept = MIN(tensor->rank, 3);
	bool interleaved = kept && tensor->dim_order[tensor->rank - 1] != tensor->rank - 1;
	int32_t sizes[3] = { 1, 1, 1 };
	bool channels_first;

	memcpy(sizes + 3 - kept, tensor->shape + tensor->rank - kept, kept * sizeof(*sizes));
	if (info->container == NEUTRON_CONTAINER_PTE)
		channels_first = sizes[0] <= NEUTRON_IMAGE_MAX_CHANNELS;
	else
		channels_first = is_grey_or_rgb(sizes[0]) && !is_grey_or_rgb(sizes[2]);

	target->channels = sizes[channels_first ? 0 : 2];
	target->height = sizes[channels_first];
	target->width = sizes[channels_first + 1];
	target->planar = channels_first && !interleaved && target->channels > 1;

	if (tensor->type != NEUTRON_TYPE_FLOAT32 && tensor->type != NEUTRON_TYPE_INT8 &&
	    tensor->type != NEUTRON_TYPE_UINT8)
		return failure(error, -EINVAL,
			       "input %u is %s, and an image needs int8, uint8 or float32", index,
			       neutron_type_name(tensor->type));
	if (!tensor->bytes || target->channels > NEUTRON_IMAGE_MAX_CHANNELS ||
	    target->width * target->height * target->channels * element_size != tensor->bytes)
		return failure(error, -EINVAL,
			       "input %u is not one image of up to %d channels; set it as a tensor",
			       index, NEUTRON_IMAGE_MAX_CHANNELS);
	return 0;
}

/* The same real values, with the sign bit of each byte flipped. */
static void flip_sign(struct neutron_quantization *quantization)
{
	int32_t shift = quantization->max > INT8_MAX ? -SIGN_BIT : SIGN_BIT;

	quantization->zero_point += shift;
	quantization->min += shift;
	quantization->max += shift;
}

static bool pass_copy(struct image_target *target, const struct mapped_copy *copy)
{
	size_t size = neutron_type_size(target->type), pixels = target->width * target->height;
	struct strided same = strided_whole(pixels * target->channels * size);
	struct strided interleaving = strided_transposition(1, target->channels, pixels, size);

	for (unsigned int i = 0; copy->table && i < OP_TABLE_SIZE; i++)
		if (copy->table[i] != (i ^ SIGN_BIT))
			return false;
	if (target->planar && strided_equal(&copy->map, &interleaving))
		target->planar = false;
	else if (!strided_equal(&copy->map, &same))
		return false;
	if (copy->table)
		flip_sign(&target->quantization);
	return true;
}

/* Describe the target as it is after a task, if pixels can stand in for that task's work. */
static bool pass_task(struct image_target *target, const struct task *task)
{
	if (task->kind == TASK_COPY) {
		if (!pass_copy(target, task->copy))
			return false;
	} else {
		if (task->conversion.extent.pixels !=
		    target->width * target->height * target->channels)
			return false;
		target->quantization = task->conversion.quantization;
		target->type = NEUTRON_TYPE_INT8;
	}
	if (target->type != NEUTRON_TYPE_FLOAT32)
		target->type = target->quantization.max > INT8_MAX ? NEUTRON_TYPE_UINT8 :
								     NEUTRON_TYPE_INT8;
	return true;
}

int inference_begin_image(struct neutron_inference *inference, uint32_t index,
			  struct image_target *target, struct neutron_error *error)
{
	const struct neutron_runner *runner = inference->runner;
	const struct endpoint *shortcut;
	struct endpoint_state *input;
	int ret = inference_check_idle(inference, error);

	ret = ret ?: inference_check_index(inference, NEUTRON_INPUT, index, error);
	ret = ret ?: find_geometry(runner->info, index, target, error);
	if (ret)
		return ret;

	input = &inference->endpoints[NEUTRON_INPUT][index];
	shortcut = &runner->schedule.endpoints[NEUTRON_INPUT][index];
	target->data = input->data;
	target->type = target->input_type = runner->info->inputs[index]->type;
	target->quantization = runner_quantization(runner, runner->info->inputs[index]);

	for (input->passed = 0; !input->is_mapped && input->passed < shortcut->task_count;
	     input->passed++) {
		const struct task *task = &runner->schedule.tasks[shortcut->tasks[input->passed]];

		if (!pass_task(target, task))
			break;
		target->data = inference->operands[task->first_operand + TO];
	}
	inference_lap(inference);
	return 0;
}

int neutron_inference_get_input_quantization(const struct neutron_inference *inference,
					     uint32_t index,
					     struct neutron_quantization *quantization,
					     struct neutron_error *error)
{
	const struct neutron_runner *runner = inference->runner;
	const struct endpoint *shortcut;
	int ret = inference_check_index(inference, NEUTRON_INPUT, index, error);

	if (ret)
		return ret;
	*quantization = runner_quantization(runner, runner->info->inputs[index]);
	shortcut = &runner->schedule.endpoints[NEUTRON_INPUT][index];
	for (uint32_t i = 0; i < shortcut->task_count; i++) {
		const struct task *task = &runner->schedule.tasks[shortcut->tasks[i]];

		if (task->kind != TASK_COPY) {
			*quantization = task->conversion.quantization;
			break;
		}
	}
	return 0;
}

void inference_end_image(struct neutron_inference *inference, uint32_t index)
{
	struct endpoint_state *input = &inference->endpoints[NEUTRON_INPUT][index];

	if (!input->is_mapped)
		inference_take_shortcut(inference, index, input->passed, NULL);
	input->is_set = true;
	inference->next_input_ns += inference_lap(inference);
}

/* Each pixel value of each channel, as an element of the target. */
union pixel_table {
	float reals[(UINT8_MAX + 1) * NEUTRON_IMAGE_MAX_CHANNELS];
	uint8_t bytes[(UINT8_MAX + 1) * NEUTRON_IMAGE_MAX_CHANNELS];
};

static int tabulate(union pixel_table *table, const struct image_target *target,
		    const struct neutron_image *image, struct neutron_error *error)
{
	uint8_t values[sizeof(table->bytes)];
	struct neutron_image ramp = *image;

	ramp.pixels = values;
	ramp.width = UINT8_MAX + 1;
	ramp.height = 1;
	ramp.row_stride = ramp.width * ramp.channels;
	for (size_t i = 0; i < ramp.row_stride; i++) {
		size_t channel = i % ramp.channels;

		values[i] = (uint8_t)(i / ramp.channels);
		table->reals[i] = ((float)values[i] - image->mean[channel]) * image->scale[channel];
	}
	if (target->type == NEUTRON_TYPE_FLOAT32)
		return 0;
	return neutron_image_to_int8(table->bytes, &ramp, &target->quantization, error);
}

/* For what libneutron has no conversion to: floats, and planes. */
static int write_elements(const struct image_target *target, const struct neutron_image *image,
			  struct neutron_error *error)
{
	size_t channels = image->channels, pixel_step = target->planar ? 1 : channels;
	size_t channel_step = target->planar ? image->width * image->height : 1;
	union pixel_table table;
	int ret = tabulate(&table, target, image, error);

	for (size_t row = 0; !ret && row < image->height * channels; row++) {
		size_t y = row / channels, channel = row % channels;
		const uint8_t *pixels = image->pixels + y * image->row_stride + channel;
		size_t place = y * image->width * pixel_step + channel * channel_step;

		for (size_t x = 0; x < image->width; x++, place += pixel_step) {
			size_t entry = pixels[x * channels] * channels + channel;

			if (target->type == NEUTRON_TYPE_FLOAT32)
				((float *)target->data)[place] = table.reals[entry];
			else
				((uint8_t *)target->data)[place] = table.bytes[entry];
		}
	}
	return ret;
}

static int choose_quantization(struct image_target *target,
			       const struct neutron_quantization *given,
			       struct neutron_error *error)
{
	if (target->input_type == NEUTRON_TYPE_FLOAT32)
		return 0;
	if (!given && !target->quantization.scale)
		return failure(error, -EINVAL,
			       "the model gives it no scale; pass its quantisation");
	if (!given)
		return 0;

	if ((given->max > INT8_MAX) != (target->input_type == NEUTRON_TYPE_UINT8) ||
	    given->min < INT8_MIN || given->max > UINT8_MAX || given->min > given->max ||
	    given->zero_point < INT8_MIN || given->zero_point > UINT8_MAX)
		return failure(
			error, -EINVAL,
			"it is %s, but the quantisation has the range %d to %d and the zero point %d",
			neutron_type_name(target->input_type), given->min, given->max,
			given->zero_point);
	target->quantization = *given;
	if (target->type != target->input_type)
		flip_sign(&target->quantization);
	return 0;
}

static int write_image(struct image_target *target, const struct neutron_image *image,
		       const struct neutron_quantization *quantization, struct neutron_error *error)
{
	int ret = choose_quantization(target, quantization, error);

	if (ret)
		return ret;
	if (image->width != target->width || image->height != target->height ||
	    image->channels != target->channels)
		return failure(
			error, -EINVAL,
			"it takes %zux%zu pixels of %zu channels, but the image has %zux%zu of %zu",
			target->width, target->height, target->channels, image->width,
			image->height, image->channels);
	if (image->row_stride < image->width * image->channels)
		return failure(error, -EINVAL,
			       "the image's rows are %zu bytes apart, but each has %zu",
			       image->row_stride, image->width * image->channels);
	if (target->planar || target->type == NEUTRON_TYPE_FLOAT32)
		return write_elements(target, image, error);
	return neutron_image_to_int8(target->data, image, &target->quantization, error);
}

int neutron_inference_set_image(struct neutron_inference *inference, uint32_t index,
				const struct neutron_image *image,
				const struct neutron_quantization *quantization,
				struct neutron_error *error)
{
	struct image_target target;
	int ret = inference_begin_image(inference, index, &target, error);

	if (ret)
		return ret;
	ret = write_image(&target, image, quantization, error);
	if (ret)
		return failure_in(error, ret, "input %u", index);
	inference_end_image(inference, index);
	return 0;
}
