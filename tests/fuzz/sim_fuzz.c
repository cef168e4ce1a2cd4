// SPDX-License-Identifier: MIT
/* The input is microcode. It runs as a job, and then each instruction runs alone on every path. */
#include <stdlib.h>

#include "base/util.h"
#include "sim/paths.h"
#include "sim/stream.h"

#define MAX_REGION_BYTES 65536
#define MAX_WORK (1 << 20)
#define MICROCODE_OFFSET 1

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct memory {
	struct neutron_blob microcode;
	void *regions[SIM_MAX_REGIONS];
	size_t region_count;
};

/* Each region is an allocation of its own, so that the sanitizer guards both of its ends. */
static void *map(void *cookie, uint32_t offset, uint32_t size, bool writable)
{
	struct memory *memory = cookie;
	void *region;

	if (!size || memory->region_count == SIM_MAX_REGIONS)
		abort();
	if (size > (offset == MICROCODE_OFFSET ? memory->microcode.size : MAX_REGION_BYTES))
		return NULL;

	region = calloc(1, size);
	if (region && offset == MICROCODE_OFFSET)
		memcpy(region, memory->microcode.data, size);
	memory->regions[memory->region_count++] = region;
	return region;
}

static enum sim_status run_job(struct neutron_blob blob, const struct microcode *microcode)
{
	struct memory memory = { .microcode = blob };
	const struct sim_job job = {
		.memory = { .map = map, .cookie = &memory },
		.microcode_offset = MICROCODE_OFFSET,
		.tensor_count = tensor_array_describe(NULL, microcode).tensor_count,
		.dry_run = blob.size % 2 == 0,
	};
	struct sim *sim = sim_create();
	struct neutron_error error;
	enum sim_status status = sim ? sim_run(sim, &job, &error) : SIM_NO_MEMORY;

	sim_destroy(sim);
	while (memory.region_count)
		free(memory.regions[--memory.region_count]);
	return status;
}

static uint64_t total_work(const struct microcode *microcode)
{
	struct stream_reader reader = stream_open(microcode);
	struct isa_instruction instruction;
	uint64_t work = 0;

	while (stream_next(&reader, &instruction))
		work += isa_work(&instruction);
	return work;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct neutron_blob blob = { data, size };
	struct microcode microcode = { 0 };
	struct isa_instruction instruction;
	struct stream_reader reader;
	bool valid;

	valid = !microcode_parse(blob, &microcode, NULL) && !stream_verify(&microcode, NULL);
	if (valid && total_work(&microcode) > MAX_WORK)
		return 0;
	if (run_job(blob, &microcode) || !valid)
		return 0;

	reader = stream_open(&microcode);
	while (stream_next(&reader, &instruction))
		if (find_differing_path(&instruction, size))
			abort();
	return 0;
}
