// SPDX-License-Identifier: MIT
/* Inputs and outputs in the caller's order and format. */
#include "npu/job.h"
#include "layout/transfer.h"

/* An image, or else a tensor. */
struct input_source {
	const struct neutron_image *image;
	const struct neutron_quantization *image_quantization;
	const void *data;
	size_t size;
	const struct neutron_data_format *format;
};

static int check_argument(const struct neutron_job *job, enum neutron_direction direction,
			  uint32_t argument, struct neutron_error *error)
{
	uint32_t count = job->session->argument_count[direction];

	if (argument < count)
		return 0;
	return failure(error, -EINVAL, "there is no %s %u; the graph takes %u",
		       direction_name(direction), argument, count);
}

static int fill_input(struct neutron_job *job, uint32_t index, const struct input_source *source,
		      struct neutron_error *error)
{
	const struct neutron_session *session = job->session;
	const struct neutron_tensor *tensor = &session->tensors[NEUTRON_INPUT][index];
	struct transfer transfer;
	void *place;
	int ret = job_tensor_data(job, NEUTRON_INPUT, index, &place, error);

	if (ret)
		return ret;
	if (source->image)
		return transfer_image(place, tensor, session->has_payload, source->image,
				      source->image_quantization, error);
	ret = transfer_plan(&transfer, tensor, session->has_payload, source->size, source->format,
			    error);
	return ret ?: transfer_in(&transfer, place, source->data, error);
}

/* The NPU may take one argument as several of its inputs, or as none. */
static int set_argument(struct neutron_job *job, uint32_t argument,
			const struct input_source *source, struct neutron_error *error)
{
	const struct neutron_session *session = job->session;
	int64_t start_ns = job_clock(job);
	int ret = job_check_idle(job, error);

	ret = ret ?: check_argument(job, NEUTRON_INPUT, argument, error);
	if (ret)
		return ret;
	for (uint32_t i = 0; i < session->tensor_count[NEUTRON_INPUT]; i++) {
		if (session->tensors[NEUTRON_INPUT][i].argument != argument)
			continue;
		ret = fill_input(job, i, source, error);
		if (ret)
			return failure_in(error, ret, "input %u", argument);
		job->input_provided[i] = true;
	}
	job->next_input_ns += job_clock(job) - start_ns;
	return 0;
}

int neutron_job_set_input(struct neutron_job *job, uint32_t argument, const void *data, size_t size,
			  const struct neutron_data_format *format, struct neutron_error *error)
{
	struct input_source source = { .data = data, .size = size, .format = format };

	return set_argument(job, argument, &source, error);
}

int neutron_job_set_image(struct neutron_job *job, uint32_t argument,
			  const struct neutron_image *image,
			  const struct neutron_quantization *quantization,
			  struct neutron_error *error)
{
	struct input_source source = { .image = image, .image_quantization = quantization };

	return set_argument(job, argument, &source, error);
}

int neutron_job_get_output(struct neutron_job *job, uint32_t argument, void *data, size_t size,
			   const struct neutron_data_format *format, struct neutron_error *error)
{
	const struct neutron_tensor *outputs = job->session->tensors[NEUTRON_OUTPUT];
	int64_t start_ns = job_clock(job);
	struct transfer transfer;
	uint32_t index = 0;
	void *place;
	int ret = job_check_has_result(job, error);

	ret = ret ?: check_argument(job, NEUTRON_OUTPUT, argument, error);
	if (ret)
		return ret;
	/* The output map is a permutation. */
	while (outputs[index].argument != argument)
		index++;

	ret = job_tensor_data(job, NEUTRON_OUTPUT, index, &place, error);
	if (!ret)
		ret = transfer_plan(&transfer, &outputs[index], job->session->has_payload, size,
				    format, error);
	ret = ret ?: transfer_out(&transfer, data, place, error);
	if (ret)
		return failure_in(error, ret, "output %u", argument);
	job->timings.output_ns += job_clock(job) - start_ns;
	return 0;
}
