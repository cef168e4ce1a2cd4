// SPDX-License-Identifier: MIT
#include "sim/sim.h"

#include <stdlib.h>

#include "base/clock.h"
#include "format/limits.h"
#include "ops/simd/fast.h"
#include "sim/replay.h"
#include "sim/decode.h"
#include "sim/stream.h"

_Static_assert(LIMIT_GRAPH_TENSORS <= ISA_MAX_TENSORS, "parsing the header bounds the regions");

enum {
	PROFILE_START = 1,
	PROFILE_STOP = 2,
	PROFILE_OPERATOR = 6,
};

struct profile_event {
	uint8_t event, kind, opcode, timestamp_code;
	uint32_t nanoseconds;
};

struct region {
	uint32_t offset, size;
	uint8_t *data; /* NULL if empty */
};

struct sim {
	const struct fast_simd *fast;
	struct workspace workspace;
	/* The job's owner could change the original between its check and its use. */
	struct workspace microcode_copy;

	/* The rest belongs to the running job. */
	const struct sim_job *job;
	struct microcode microcode;
	struct tensor_array array;
	/* In the tensor array's order. */
	struct region regions[2 * ISA_MAX_TENSORS + TENSOR_GROUP_COUNT];
};

static const char *const group_names[TENSOR_GROUP_COUNT] = {
	[TENSOR_GROUP_INPUTS] = "an input",	     [TENSOR_GROUP_OUTPUTS] = "an output",
	[TENSOR_GROUP_WEIGHTS] = "the weights",	     [TENSOR_GROUP_SCRATCH] = "the scratch area",
	[TENSOR_GROUP_PROFILE] = "the profile area", [TENSOR_GROUP_DEBUG] = "the debug area",
	[TENSOR_GROUP_KERNELS] = "the kernels",
};

struct sim *sim_create(void)
{
	struct sim *sim = calloc(1, sizeof(*sim));

	if (sim)
		sim->fast = fast_simd_best();
	return sim;
}

void sim_destroy(struct sim *sim)
{
	if (!sim)
		return;
	workspace_release(&sim->workspace);
	workspace_release(&sim->microcode_copy);
	free(sim);
}

static enum sim_status unreachable_region(const struct region *region, const char *name,
					  struct neutron_error *error)
{
	return failure(error, SIM_MEMORY_FAULT,
		       "the job's memory does not hold %s (%u bytes at offset %#x)", name,
		       region->size, region->offset);
}

static enum sim_status map(const struct sim_memory *memory, struct region *region, bool writable,
			   const char *name, struct neutron_error *error)
{
	uint64_t end = (uint64_t)region->offset + region->size;

	if (end > (uint64_t)UINT32_MAX + 1)
		region->data = NULL;
	else if (memory->map)
		region->data = memory->map(memory->cookie, region->offset, region->size, writable);
	else
		region->data =
			end <= memory->size ? (uint8_t *)memory->base + region->offset : NULL;
	return region->data ? SIM_OK : unreachable_region(region, name, error);
}

static enum sim_status fetch_microcode(struct sim *sim, struct neutron_error *error)
{
	struct region region = { sim->job->microcode_offset, MICROCODE_MIN_HEADER_BYTES, NULL };
	enum sim_status status;
	void *copy;

	status = map(&sim->job->memory, &region, false, "the microcode", error);
	if (status)
		return status;
	if (!microcode_has_magic((struct neutron_blob){ region.data, region.size }))
		return failure(error, SIM_BAD_HEADER, "there is no microcode at offset %#x",
			       region.offset);

	region.size = microcode_claimed_bytes(region.data);
	if (region.size < MICROCODE_MIN_HEADER_BYTES)
		return failure(error, SIM_BAD_HEADER, "the microcode is shorter than its header");
	if (region.size > ISA_MAX_MICROCODE_BYTES)
		return failure(error, SIM_OVER_LIMIT, "the microcode is larger than %u MiB",
			       ISA_MAX_MICROCODE_BYTES >> 20);
	status = map(&sim->job->memory, &region, false, "the microcode", error);
	if (status)
		return status;

	copy = workspace_reserve(&sim->microcode_copy, region.size);
	if (!copy)
		return failure(error, SIM_NO_MEMORY, "out of memory");
	memcpy(copy, region.data, region.size);
	if (microcode_parse((struct neutron_blob){ copy, region.size }, &sim->microcode, error))
		return SIM_BAD_HEADER;
	return SIM_OK;
}

static bool is_virt(const struct microcode *microcode)
{
	return microcode->build_hash == MICROCODE_VIRT_MARKER;
}

static enum sim_status verify_microcode(const struct sim *sim, struct neutron_error *error)
{
	const struct microcode *microcode = &sim->microcode;

	if (is_virt(microcode))
		return stream_verify(microcode, error);
	if (!sim->job->dry_run)
		return failure(
			error, SIM_FOREIGN_MICROCODE,
			"only silicon can run microcode from NXP's converter (build %08x); compile the original model for virt, or ask for a dry run",
			microcode->build_hash);
	return SIM_OK;
}

/* How many of a group's regions the tensor array holds. */
static uint32_t group_count(const struct sim *sim, enum tensor_group group)
{
	return sim->array.first_entry[group] < 0 ? 0 : tensor_group_count(&sim->microcode, group);
}

static struct region *region_of(struct sim *sim, enum tensor_group group, uint32_t index)
{
	return &sim->regions[sim->array.first_entry[group] + index];
}

static bool is_written(enum tensor_group group)
{
	return group == TENSOR_GROUP_OUTPUTS || group == TENSOR_GROUP_SCRATCH ||
	       group == TENSOR_GROUP_PROFILE;
}

static enum sim_status map_group(struct sim *sim, const void *entries, enum tensor_group group,
				 struct neutron_error *error)
{
	bool required = group <= TENSOR_GROUP_SCRATCH && is_virt(&sim->microcode);
	enum sim_status status = SIM_OK;

	if (required && !group_count(sim, group) && tensor_group_bytes(&sim->microcode, group, 0))
		return failure(error, SIM_BAD_TENSOR_COUNT,
			       "the tensor array's order leaves out %s", group_names[group]);

	for (uint32_t i = 0; !status && i < group_count(sim, group); i++) {
		struct region *region = region_of(sim, group, i);

		*region = (struct region){
			.offset = (uint32_t)tensor_array_get(&sim->array, entries, group, i),
			.size = tensor_group_bytes(&sim->microcode, group, i),
		};
		if (region->size)
			status = map(&sim->job->memory, region, is_written(group),
				     group_names[group], error);
	}
	return status;
}

static enum sim_status map_regions(struct sim *sim, struct neutron_error *error)
{
	const struct sim_job *job = sim->job;
	struct region entries = { .offset = job->tensor_array_offset };
	enum sim_status status;

	sim->array = tensor_array_describe(job->order, &sim->microcode);
	if (job->tensor_count != sim->array.tensor_count)
		return failure(error, SIM_BAD_TENSOR_COUNT,
			       "the job has %u tensors, and its microcode needs %u",
			       job->tensor_count, sim->array.tensor_count);

	entries.size = sim->array.entry_count * sim->array.entry_bytes;
	status = map(&job->memory, &entries, false, "the tensor array", error);
	for (enum tensor_group group = 0; !status && group < TENSOR_GROUP_COUNT; group++)
		status = map_group(sim, entries.data, group, error);
	return status;
}

static void clear_group(struct sim *sim, enum tensor_group group)
{
	for (uint32_t i = 0; i < group_count(sim, group); i++) {
		const struct region *region = region_of(sim, group, i);

		if (region->data)
			memset(region->data, 0, region->size);
	}
}

static enum sim_status write_back(struct sim *sim, enum tensor_group group,
				  struct neutron_error *error)
{
	const struct sim_memory *memory = &sim->job->memory;

	if (!memory->write_back || !is_written(group))
		return SIM_OK;

	for (uint32_t i = 0; i < group_count(sim, group); i++) {
		const struct region *region = region_of(sim, group, i);

		if (region->data &&
		    memory->write_back(memory->cookie, region->offset, region->size, region->data))
			return unreachable_region(region, group_names[group], error);
	}
	return SIM_OK;
}

static void *operand_data(struct sim *sim, const struct isa_operand *operand)
{
	static const enum tensor_group groups[] = {
		[ISA_INPUT] = TENSOR_GROUP_INPUTS,
		[ISA_OUTPUT] = TENSOR_GROUP_OUTPUTS,
		[ISA_WEIGHTS] = TENSOR_GROUP_WEIGHTS,
		[ISA_SCRATCH] = TENSOR_GROUP_SCRATCH,
	};

	if (operand->space == ISA_ABSENT)
		return NULL;
	return region_of(sim, groups[operand->space], operand->index)->data + operand->offset;
}

static int run_profiled(const struct isa_instruction *instruction,
			const struct isa_machine *machine, uint32_t job_start, uint8_t *record,
			struct neutron_error *error)
{
	struct profile_event events[2] = {
		{ PROFILE_START, PROFILE_OPERATOR, instruction->opcode, 0,
		  (uint32_t)monotonic_ns() - job_start },
		{ PROFILE_STOP, PROFILE_OPERATOR, instruction->opcode, 0, 0 },
	};
	int ret = isa_run(instruction, machine, error);

	events[1].nanoseconds = (uint32_t)monotonic_ns() - job_start;
	memcpy(record, events, ISA_PROFILE_RECORD_BYTES);
	return ret;
}

static bool is_cancelled(const struct sim_job *job)
{
	return job->cancel && atomic_load_explicit(job->cancel, memory_order_relaxed);
}

static enum sim_status run_program(struct sim *sim, struct neutron_error *error)
{
	struct stream_reader reader = stream_open(&sim->microcode);
	struct isa_instruction instruction;
	const void *inputs[ISA_MAX_OPERANDS];
	void *outputs[ISA_MAX_OPERANDS];
	const struct isa_machine machine = {
		.inputs = inputs,
		.outputs = outputs,
		.fast = sim->fast,
		.workspace = &sim->workspace,
		.cancel = sim->job->cancel,
	};
	int ret = 0;
	struct region profile = { 0 };
	uint32_t start;

	if (group_count(sim, TENSOR_GROUP_PROFILE))
		profile = *region_of(sim, TENSOR_GROUP_PROFILE, 0);
	start = profile.size ? (uint32_t)monotonic_ns() : 0;

	for (size_t record = 0;
	     !ret && !is_cancelled(sim->job) && stream_next(&reader, &instruction);
	     record += ISA_PROFILE_RECORD_BYTES) {
		for (uint32_t i = 0; i < instruction.input_count; i++)
			inputs[i] = operand_data(sim, &instruction.inputs[i]);
		for (uint32_t i = 0; i < instruction.output_count; i++)
			outputs[i] = operand_data(sim, &instruction.outputs[i]);

		if (record + ISA_PROFILE_RECORD_BYTES <= profile.size)
			ret = run_profiled(&instruction, &machine, start, profile.data + record,
					   error);
		else
			ret = isa_run(&instruction, &machine, error);
	}
	if (ret)
		return SIM_NO_MEMORY;
	return is_cancelled(sim->job) ? failure(error, SIM_CANCELLED, "the job was cancelled") :
					SIM_OK;
}

enum sim_status sim_run(struct sim *sim, const struct sim_job *job, struct neutron_error *error)
{
	enum sim_status status;

	sim->job = job;
	status = fetch_microcode(sim, error);
	if (!status)
		status = verify_microcode(sim, error);
	if (!status && !is_virt(&sim->microcode))
		status = replay_transfers(job, &sim->microcode, error);
	if (!status)
		status = map_regions(sim, error);
	if (status)
		return status;

	clear_group(sim, TENSOR_GROUP_PROFILE);
	if (is_virt(&sim->microcode))
		status = run_program(sim, error);
	else
		clear_group(sim, TENSOR_GROUP_OUTPUTS);

	for (enum tensor_group group = 0; !status && group < TENSOR_GROUP_COUNT; group++)
		status = write_back(sim, group, error);
	return status;
}
