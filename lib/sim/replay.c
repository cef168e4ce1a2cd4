// SPDX-License-Identifier: MIT
#include "sim/replay.h"

#include "base/util.h"
#include "format/transfers.h"

#define ORDER_HINT "the tensor array is probably in the wrong order"

/* A part of the job's memory. */
struct extent {
	uint64_t start, size;
};

struct replay {
	const struct sim_job *job;
	const struct microcode *microcode;
	struct neutron_error *error;
	struct transfer_summary summary;
	struct extent array;
	struct extent tensors[TRANSFER_MAX_TENSORS]; /* as far as the transfers reach */
};

static struct tensor_label label_of(const struct replay *replay, uint32_t number)
{
	return tensor_label(transfer_tensor(replay->microcode, number));
}

/* @data is where a read goes, or NULL. */
static int access_memory(const struct sim_memory *memory, struct extent extent,
			 enum sim_access access, void *data)
{
	const uint64_t end = extent.start + extent.size;

	if (end > (uint64_t)UINT32_MAX + 1)
		return -ENXIO;
	if (memory->transfer)
		return memory->transfer(memory->cookie, extent.start, extent.size, access, data);
	if (end > memory->size)
		return -ENXIO;
	if (access == SIM_WRITE_ZEROS)
		memset((uint8_t *)memory->base + extent.start, 0, extent.size);
	else if (data)
		memcpy(data, (uint8_t *)memory->base + extent.start, extent.size);
	return 0;
}

static enum sim_status explain(const struct replay *replay, int ret, struct extent extent,
			       const char *name)
{
	if (ret == -ENODATA)
		return failure(
			replay->error, SIM_NOT_SYNCED,
			"the job reads \"%s\" (%llu bytes at offset %#llx), which was not synced to the device",
			name, (unsigned long long)extent.size, (unsigned long long)extent.start);
	return failure(replay->error, SIM_MEMORY_FAULT,
		       "the job's memory does not hold \"%s\" (%llu bytes at offset %#llx)", name,
		       (unsigned long long)extent.size, (unsigned long long)extent.start);
}

static enum sim_status read_synced(const struct replay *replay, struct extent extent, void *data,
				   const char *name)
{
	const int ret = access_memory(&replay->job->memory, extent, SIM_READ_SYNCED, data);

	return ret ? explain(replay, ret, extent, name) : SIM_OK;
}

static enum sim_status locate_tensors(struct replay *replay)
{
	const struct sim_job *job = replay->job;
	struct tensor_order order = job->order ? *job->order : (struct tensor_order){ 0 };
	struct tensor_array array;
	enum sim_status status = SIM_OK;

	if (job->order_is_a_guess)
		order.count = 0;
	array = tensor_array_describe(&order, replay->microcode);
	replay->array = (struct extent){ job->tensor_array_offset,
					 (uint64_t)array.entry_count * array.entry_bytes };

	for (uint32_t n = 0; !status && n < transfer_tensor_count(replay->microcode); n++) {
		const struct transfer_tensor tensor = transfer_tensor(replay->microcode, n);
		const int64_t entry = array.first_entry[tensor.group] + (int64_t)tensor.index;
		uint32_t start = 0;

		if (!replay->summary.tensors[n].reach)
			continue;
		if (array.first_entry[tensor.group] < 0 ||
		    entry + MIN(order.extra_count, 0) >= job->tensor_count)
			return failure(replay->error, SIM_BAD_TENSOR_COUNT,
				       "the job's %u tensors do not include \"%s\"",
				       job->tensor_count, label_of(replay, n).text);
		status = read_synced(
			replay,
			(struct extent){ replay->array.start + entry * array.entry_bytes,
					 sizeof(start) },
			&start, "tensor array");
		replay->tensors[n] = (struct extent){ start, replay->summary.tensors[n].reach };
	}
	return status;
}

static bool overlap(struct extent a, struct extent b)
{
	return a.size && b.size && a.start < b.start + b.size && b.start < a.start + a.size;
}

static enum sim_status overwrites(const struct replay *replay, uint32_t number, const char *victim)
{
	return failure(replay->error, SIM_OVERWRITE,
		       "the job would write \"%s\" over \"%s\"; " ORDER_HINT,
		       label_of(replay, number).text, victim);
}

static enum sim_status check_destination(const struct replay *replay, uint32_t number,
					 struct extent microcode)
{
	const struct extent written = replay->tensors[number];

	if (overlap(written, microcode))
		return overwrites(replay, number, "microcode");
	if (overlap(written, replay->array))
		return overwrites(replay, number, "tensor array");
	for (uint32_t n = 0; n < transfer_tensor_count(replay->microcode); n++) {
		if (n != number && overlap(written, replay->tensors[n]))
			return overwrites(replay, number, label_of(replay, n).text);
	}
	return SIM_OK;
}

/* The CPU does not see what the job itself writes, so only other tensors have to be synced. */
static enum sim_status move(const struct replay *replay, const struct transfer_record *record)
{
	const struct extent extent = { replay->tensors[record->number].start + record->offset,
				       record->bytes };
	const enum sim_access read =
		replay->summary.tensors[record->number].writes ? SIM_READ : SIM_READ_SYNCED;
	const int ret = access_memory(&replay->job->memory, extent,
				      record->write ? SIM_WRITE_ZEROS : read, NULL);

	if (replay->job->cancel && *replay->job->cancel)
		return failure(replay->error, SIM_CANCELLED, "the job was cancelled");
	return ret ? explain(replay, ret, extent, label_of(replay, record->number).text) : SIM_OK;
}

enum sim_status replay_transfers(const struct sim_job *job, const struct microcode *microcode,
				 struct neutron_error *error)
{
	const struct extent code = { job->microcode_offset, microcode->microcode_bytes };
	struct replay replay = { .job = job, .microcode = microcode, .error = error };
	struct transfer_reader reader;
	struct transfer_record record;
	enum sim_status status;

	if (!transfers_summarise(microcode, &replay.summary))
		return SIM_OK;
	if (transfers_check(microcode, error))
		return SIM_OPERAND_OVERFLOW;
	status = read_synced(&replay, code, NULL, "microcode") ?: locate_tensors(&replay);
	for (uint32_t n = 0; !status && n < transfer_tensor_count(microcode); n++) {
		if (replay.summary.tensors[n].writes)
			status = check_destination(&replay, n, code);
	}

	transfers_open(microcode, &reader);
	while (!status && transfers_next(&reader, &record)) {
		if (record.known && record.bytes)
			status = move(&replay, &record);
	}
	return status;
}
