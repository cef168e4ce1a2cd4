// SPDX-License-Identifier: MIT
/* Using a job's tensors with no copy: in place, exported, or replaced by a dma-buf. */
#include "base/util.h"
#include "npu/job.h"

static int check_index(const struct neutron_job *job, enum neutron_direction direction,
		       uint32_t index, struct neutron_error *error)
{
	if (direction != NEUTRON_INPUT && direction != NEUTRON_OUTPUT)
		return failure(error, -EINVAL, "unknown direction %u", direction);
	if (index >= job->session->tensor_count[direction])
		return failure(error, -EINVAL, "there is no %s %u; the graph has %u",
			       direction_name(direction), index,
			       job->session->tensor_count[direction]);
	return 0;
}

static int check_unbound(const struct neutron_job *job, enum neutron_direction direction,
			 uint32_t index, struct neutron_error *error)
{
	if (!job->bound[direction][index])
		return 0;
	return failure(error, -EINVAL,
		       "the NPU's %s %u is bound to a dma-buf; use that, or unbind it",
		       direction_name(direction), index);
}

int job_tensor_data(const struct neutron_job *job, enum neutron_direction direction, uint32_t index,
		    void **data, struct neutron_error *error)
{
	int ret = check_unbound(job, direction, index, error);

	if (!ret)
		*data = job->session->buffer.data + job_region(job, direction, index).offset;
	return ret;
}

int neutron_job_get_memory(struct neutron_job *job, enum neutron_direction direction,
			   uint32_t index, void **data, size_t *size, struct neutron_error *error)
{
	int ret = neutron_job_check(job, error) ?: check_index(job, direction, index, error);

	ret = ret ?: job_tensor_data(job, direction, index, data, error);
	if (ret)
		return ret;
	if (direction == NEUTRON_INPUT)
		job->input_provided[index] = true;
	if (size)
		*size = job_region(job, direction, index).size;
	return 0;
}

static struct region pages_of(const struct neutron_job *job, enum neutron_direction direction,
			      uint32_t index)
{
	struct region region = job_region(job, direction, index);

	region.size = align_up(region.size, job->session->layout.tensor_alignment);
	return region;
}

static int check_shareable(const struct neutron_job *job, enum neutron_direction direction,
			   uint32_t index, struct neutron_error *error)
{
	if (!(job->session->options.flags & NEUTRON_SESSION_SHAREABLE))
		return failure(
			error, -EINVAL,
			"the tensors have no pages of their own; create the session with NEUTRON_SESSION_SHAREABLE");
	return check_index(job, direction, index, error);
}

static const char *why_no_dma_bufs(const struct neutron_device *device)
{
	switch (device->info.interface) {
	case NEUTRON_INTERFACE_SIM:
		return "it has no kernel driver";
	case NEUTRON_INTERFACE_VENDOR:
		return "NXP's driver cannot share one tensor";
	default:
		return "it has no IOMMU";
	}
}

int neutron_job_export(struct neutron_job *job, enum neutron_direction direction, uint32_t index,
		       int *fd, struct neutron_error *error)
{
	struct neutron_device *device = job->session->device;
	int ret = neutron_job_check(job, error);

	if (ret)
		return ret;
	if (!device->info.can_export)
		return failure(error, -ENOTSUP,
			       "%s cannot export a dma-buf, because %s; copy the data",
			       device->name, why_no_dma_bufs(device));
	ret = check_shareable(job, direction, index, error);
	ret = ret ?: check_unbound(job, direction, index, error);
	if (ret)
		return ret;

	ret = device->backend->export(device, &job->session->buffer,
				      pages_of(job, direction, index), direction == NEUTRON_INPUT,
				      error);
	if (ret < 0)
		return ret;
	if (direction == NEUTRON_INPUT)
		job->input_provided[index] = true;
	*fd = ret;
	return 0;
}

static int unbind(struct neutron_job *job, enum neutron_direction direction, uint32_t index,
		  struct neutron_error *error)
{
	struct neutron_device *device = job->session->device;
	int ret;

	if (!job->bound[direction][index])
		return 0;
	ret = device->backend->unbind(device, &job->session->buffer,
				      pages_of(job, direction, index), error);
	if (ret)
		return ret;
	job->bound[direction][index] = false;
	/* The result went to the dma-buf, and the job's own memory holds an older one. */
	if (direction == NEUTRON_OUTPUT)
		job->state = JOB_NEW;
	return 0;
}

void job_unbind_all(struct neutron_job *job)
{
	for (unsigned int side = 0; side < DIRECTION_COUNT; side++)
		for (uint32_t i = 0; i < job->session->tensor_count[side]; i++)
			unbind(job, side, i, NULL);
}

int neutron_job_bind(struct neutron_job *job, enum neutron_direction direction, uint32_t index,
		     int fd, uint64_t offset, struct neutron_error *error)
{
	struct neutron_device *device = job->session->device;
	int ret = neutron_job_check(job, error);

	if (ret)
		return ret;
	if (!device->info.can_bind)
		return failure(error, -ENOTSUP,
			       "%s cannot bind a dma-buf, because %s; copy the data in",
			       device->name, why_no_dma_bufs(device));
	ret = check_shareable(job, direction, index, error);
	ret = ret ?: job_check_idle(job, error);
	ret = ret ?: unbind(job, direction, index, error);
	if (ret || fd == -1)
		return ret;

	ret = device->backend->bind(device, &job->session->buffer, pages_of(job, direction, index),
				    direction == NEUTRON_OUTPUT, fd, offset, error);
	job->bound[direction][index] = !ret;
	/* Whatever was set before must not stand in for a frame that failed to bind. */
	if (direction == NEUTRON_INPUT)
		job->input_provided[index] = false;
	return ret;
}
