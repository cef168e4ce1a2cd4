// SPDX-License-Identifier: MIT
/* An inference's jobs and memory. */
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "runner/runner.h"

static int create_jobs(struct neutron_inference *inference, struct neutron_error *error)
{
	const struct neutron_runner *runner = inference->runner;
	int ret = 0;

	for (uint32_t i = 0; i < runner->schedule.graph_count && !ret; i++)
		ret = neutron_job_create(runner->sessions[i], &inference->jobs[i], error);
	return ret;
}

static int find_storages(struct neutron_inference *inference, uint8_t *arena, uint8_t **addresses,
			 struct neutron_error *error)
{
	const struct schedule *schedule = &inference->runner->schedule;
	int ret = 0;

	for (uint32_t i = 0; i < schedule->storage_count && !ret; i++) {
		const struct storage *storage = &schedule->storages[i];
		void *data = arena;

		if (storage->home == HOME_ARENA)
			data = arena + storage->arena_offset;
		else if (storage->home == HOME_CONSTANT && storage->bytes)
			data = (void *)storage->constant;
		else if (storage->home == HOME_JOB)
			ret = neutron_job_get_memory(inference->jobs[storage->job.graph],
						     storage->job.direction, storage->job.index,
						     &data, NULL, error);
		addresses[i] = data;
	}
	return ret;
}

static uint8_t *address_of(uint8_t *const *storages, struct place place)
{
	return place.storage == NO_STORAGE ? NULL : storages[place.storage] + place.offset;
}

static int find_addresses(struct neutron_inference *inference, struct neutron_error *error)
{
	const struct schedule *schedule = &inference->runner->schedule;
	const struct neutron_runner_info *info = inference->runner->info;
	uint8_t **storages = calloc(schedule->storage_count + 1, sizeof(*storages));
	uint8_t *arena = inference->memory;
	int ret;

	if (!storages)
		return out_of_memory(error);
	arena += -(uintptr_t)arena % SCHEDULE_ALIGNMENT;
	inference->scratch = arena + schedule->arena_bytes;
	ret = find_storages(inference, arena, storages, error);

	for (uint32_t i = 0; !ret && i < schedule->operand_count; i++)
		inference->operands[i] = address_of(storages, schedule->operands[i]);
	for (uint32_t i = 0; !ret && i < info->input_count; i++)
		inference->endpoints[NEUTRON_INPUT][i] = (struct endpoint_state){
			.data = address_of(storages, schedule->endpoints[NEUTRON_INPUT][i].place),
			.is_set = !info->inputs[i]->bytes,
		};
	for (uint32_t i = 0; !ret && i < info->output_count; i++) {
		const struct endpoint *output = &schedule->endpoints[NEUTRON_OUTPUT][i];

		inference->endpoints[NEUTRON_OUTPUT][i] = (struct endpoint_state){
			.data = address_of(storages, output->place),
			.takes_shortcut = output->task_count,
		};
	}
	free(storages);
	return ret;
}

static int allocate(struct neutron_inference *inference, struct neutron_error *error)
{
	const struct schedule *schedule = &inference->runner->schedule;
	const struct neutron_runner_info *info = inference->runner->info;
	struct endpoint_state *endpoints =
		calloc((size_t)info->input_count + info->output_count + 1, sizeof(*endpoints));
	size_t bytes;

	inference->endpoints[NEUTRON_INPUT] = endpoints;
	inference->jobs = calloc(schedule->graph_count + 1, sizeof(struct neutron_job *));
	inference->operands = calloc(schedule->operand_count + 1, sizeof(*inference->operands));
	inference->step_ns = calloc(info->step_count + 1, sizeof(*inference->step_ns));
	if (!__builtin_add_overflow(schedule->arena_bytes + SCHEDULE_ALIGNMENT,
				    schedule->scratch_bytes, &bytes))
		inference->memory = calloc(1, bytes);
	if (!endpoints || !inference->jobs || !inference->operands || !inference->step_ns ||
	    !inference->memory)
		return out_of_memory(error);

	inference->endpoints[NEUTRON_OUTPUT] = endpoints + info->input_count;
	inference->timings.step_ns = inference->step_ns;
	return 0;
}

int neutron_inference_create(struct neutron_runner *runner, struct neutron_inference **inference,
			     struct neutron_error *error)
{
	struct neutron_inference *created = calloc(1, sizeof(*created));
	unsigned int count = atomic_load(&runner->inference_count);
	int ret;

	if (!created)
		return out_of_memory(error);
	do {
		if (count == runner->options.inference_count) {
			free(created);
			return failure(
				error, -EBUSY,
				"all %u inferences of the runner exist already; free one, or raise its inference_count",
				count);
		}
	} while (!atomic_compare_exchange_weak(&runner->inference_count, &count, count + 1));

	atomic_fetch_add(&runner->references, 1);
	created->runner = runner;
	created->epoll_fd = -1;
	ret = allocate(created, error);
	ret = ret ?: create_jobs(created, error);
	ret = ret ?: find_addresses(created, error);
	if (ret)
		neutron_inference_free(created);
	else
		*inference = created;
	return ret;
}

void neutron_inference_free(struct neutron_inference *inference)
{
	struct neutron_runner *runner;

	if (!inference)
		return;
	runner = inference->runner;
	for (size_t i = 0; i < ATTACHMENT_COUNT; i++)
		if (inference->attachments[i].release)
			inference->attachments[i].release(inference->attachments[i].state);
	if (inference->epoll_fd >= 0)
		close(inference->epoll_fd);
	for (uint32_t i = 0; inference->jobs && i < runner->schedule.graph_count; i++)
		neutron_job_free(inference->jobs[i]);
	free(inference->jobs);
	free(inference->operands);
	free(inference->endpoints[NEUTRON_INPUT]);
	free(inference->step_ns);
	free(inference->memory);
	free(inference);
	atomic_fetch_sub(&runner->inference_count, 1);
	neutron_runner_free(runner);
}

const struct neutron_runner_info *
neutron_inference_get_info(const struct neutron_inference *inference)
{
	return inference->runner->info;
}

struct attachment *inference_attachment(struct neutron_inference *inference,
					enum attachment_slot slot)
{
	return &inference->attachments[slot];
}

int inference_check_process(struct neutron_inference *inference, struct neutron_error *error)
{
	return inference->jobs[0] ? neutron_job_check(inference->jobs[0], error) : 0;
}

static int watch_job(int epoll_fd, struct neutron_job *job, struct neutron_error *error)
{
	struct epoll_event event = { .events = EPOLLIN };
	int fd = neutron_job_get_fd(job, error);

	if (fd < 0)
		return fd;
	if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return failure(error, -errno, "cannot watch a graph's descriptor: %m");
	return 0;
}

int neutron_inference_get_fd(struct neutron_inference *inference, struct neutron_error *error)
{
	uint32_t graph_count = inference->runner->schedule.graph_count;
	int fd, ret = inference_check_process(inference, error);

	if (ret || inference->epoll_fd >= 0)
		return ret ?: inference->epoll_fd;
	if (graph_count == 1)
		return neutron_job_get_fd(inference->jobs[0], error);

	fd = epoll_create1(EPOLL_CLOEXEC);
	if (fd < 0)
		return failure(error, -errno, "cannot create the inference's descriptor: %m");
	for (uint32_t i = 0; i < graph_count && !ret; i++)
		ret = watch_job(fd, inference->jobs[i], error);
	if (ret) {
		close(fd);
		return ret;
	}
	inference->epoll_fd = fd;
	return fd;
}

const struct neutron_inference_timings *
neutron_inference_get_timings(const struct neutron_inference *inference)
{
	return &inference->timings;
}

static int compare_step(const void *step, const void *graph)
{
	return (int)*(const uint32_t *)step - (int)((const struct schedule_graph *)graph)->step;
}

int neutron_inference_get_profile(struct neutron_inference *inference, uint32_t step,
				  struct neutron_profile_record *records, size_t capacity,
				  struct neutron_error *error)
{
	const struct schedule *schedule = &inference->runner->schedule;
	const struct schedule_graph *graph = NULL;

	if (step < inference->runner->info->step_count && schedule->graph_count)
		graph = bsearch(&step, schedule->graphs, schedule->graph_count, sizeof(*graph),
				compare_step);
	if (!graph)
		return failure(error, -EINVAL, "step %u is no Neutron graph, so it has no profile",
			       step);
	return inference_check_result(inference, error) ?:
		       neutron_job_get_profile(inference->jobs[graph - schedule->graphs], records,
					       capacity, error);
}
