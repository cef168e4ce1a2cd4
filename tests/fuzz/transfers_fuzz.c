// SPDX-License-Identifier: MIT
/* Transfer records: what passes the check must replay, and write only outputs and scratch. */
#include <stdlib.h>

#include "base/util.h"
#include "format/transfers.h"
#include "sim/replay.h"
#include "support/recorded_graph.h"

#define SLOT 2048
#define UNTOUCHED 0xee

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The tensor array lies in the first slot of the memory, and each tensor in one of the next. */
static void check_and_replay(struct microcode microcode, const void *section, size_t size)
{
	static uint8_t memory[(RECORDED_TENSORS + 1) * SLOT];
	const struct sim_job job = {
		.memory = { .base = memory, .size = sizeof(memory) },
		.microcode_offset = 64,
		.tensor_count = RECORDED_TENSORS,
	};
	uint8_t *exact = malloc(size);

	memcpy(exact, section, size);
	microcode.transfers = (struct neutron_blob){ exact, size };
	memset(memory, UNTOUCHED, sizeof(memory));
	for (size_t n = 0; n < RECORDED_TENSORS; n++)
		store_u32(memory + 4 * n, (n + 1) * SLOT);

	if (!transfers_check(&microcode, NULL) != !replay_transfers(&job, &microcode, NULL))
		abort();
	for (size_t n = 0; n < RECORDED_TENSORS; n++) {
		const bool writable =
			n == RECORDED_OUTPUT_0 || n == RECORDED_OUTPUT_1 || n == RECORDED_SCRATCH;
		const size_t skipped = writable ? RECORDED_BYTES(n) : 0;

		if (memchr(memory + (n + 1) * SLOT + skipped, 0, SLOT - skipped))
			abort();
	}
	free(exact);
}

/* The input is a section, and also a patch for a valid one, whose sums are hard to hit by chance. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint32_t words[RECORDED_MAX_WORDS];
	const size_t bytes = recorded_microcode(words, NULL, 0);
	uint8_t *section = (uint8_t *)&words[RECORDED_FIRST_CHUNK];
	struct microcode microcode;

	if (microcode_parse((struct neutron_blob){ (uint8_t *)words, bytes }, &microcode, NULL))
		abort();
	check_and_replay(microcode, data, size);
	for (size_t i = 0; i + 2 < MIN(size, 48); i += 3)
		section[load_u16(data + i) % microcode.transfers.size] = data[i + 2];
	check_and_replay(microcode, section, microcode.transfers.size);
	return 0;
}
