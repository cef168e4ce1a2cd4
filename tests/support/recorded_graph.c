// SPDX-License-Identifier: MIT
#include "recorded_graph.h"

#include <stdbool.h>

#include "base/util.h"

#define INSTRUCTION_WORDS 12
#define CHUNK_WORDS 20
#define WHOLE(opcode, tensor)                             \
	{                                                 \
		opcode, tensor, 0, RECORDED_BYTES(tensor) \
	}

static const struct recorded_transfer usual[] = {
	WHOLE(0x0f, RECORDED_KERNELS),	WHOLE(0x01, RECORDED_INPUT_0),
	WHOLE(0x01, RECORDED_INPUT_1),	WHOLE(0x13, RECORDED_WEIGHTS),
	WHOLE(0x07, RECORDED_SCRATCH),	WHOLE(0x03, RECORDED_SCRATCH),
	WHOLE(0x06, RECORDED_OUTPUT_0), WHOLE(0x07, RECORDED_OUTPUT_1),
};

static void write_chunk(uint32_t *chunk, const struct recorded_transfer *transfer)
{
	const bool write = transfer->opcode == 6 || transfer->opcode == 7;
	const bool by_rows =
		transfer->opcode == 3 || transfer->opcode == 5 || transfer->opcode == 7;
	uint32_t *instruction = chunk + 6, *record = instruction + INSTRUCTION_WORDS;

	chunk[0] = 4 * INSTRUCTION_WORDS;
	chunk[1] = 6;
	chunk[write ? 3 : 2] = 4 * INSTRUCTION_WORDS;
	instruction[0] = transfer->opcode;
	instruction[write ? 4 : 3] = transfer->offset | (write ? 1u << 31 : 0);
	instruction[write ? 3 : 4] = 0x20000000;
	instruction[5] = by_rows ? 16 : transfer->bytes;
	if (by_rows) {
		instruction[7] = transfer->bytes | 0x40000001;
		instruction[8] = transfer->bytes / 16 << 18 | 16;
	} else if (transfer->opcode == 0x13) {
		instruction[5] *= 2;
		instruction[11] = transfer->bytes;
	}
	record[0] = write ? 16 : 12;
	record[1] = transfer->tensor;
}

size_t recorded_microcode(uint32_t *words, const struct recorded_transfer *transfers, size_t count)
{
	static const enum recorded_tensor data[] = { RECORDED_INPUT_0, RECORDED_INPUT_1,
						     RECORDED_OUTPUT_0, RECORDED_OUTPUT_1 };
	uint32_t *next = words + RECORDED_FIRST_CHUNK;

	if (!transfers) {
		transfers = usual;
		count = ARRAY_SIZE(usual);
	}
	memset(words, 0, 4 * (RECORDED_FIRST_CHUNK + count * CHUNK_WORDS));
	for (size_t i = 0; i < count; i++, next += CHUNK_WORDS)
		write_chunk(next, &transfers[i]);
	for (size_t i = 0; i < ARRAY_SIZE(data); i++)
		*next++ = RECORDED_BYTES(data[i]);

	words[0] = 0x64434d6e;
	words[1] = 0xd5d7918e;
	words[2] = 4;
	words[3] = 4 * count * CHUNK_WORDS;
	words[5] = 4 * ARRAY_SIZE(data);
	words[6] = 4 * (next - words);
	words[7] = RECORDED_BYTES(RECORDED_WEIGHTS);
	words[8] = RECORDED_BYTES(RECORDED_KERNELS);
	words[9] = RECORDED_BYTES(RECORDED_SCRATCH);
	words[13] = 2;
	words[14] = 2;
	return words[6];
}
