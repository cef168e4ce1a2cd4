/* SPDX-License-Identifier: MIT */
/*
 * The instruction stream, in 32-bit words: the version, the number of instructions, and for each a
 * struct stream_instruction, its parameters, and its inputs and outputs. Each of those is a
 * struct stream_operand and a word for each axis.
 */
#ifndef SIM_STREAM_H
#define SIM_STREAM_H

#include "format/microcode.h"
#include "sim/isa.h"
#include "sim/sim.h"

struct stream_header {
	uint32_t version;
	uint32_t instruction_count;
};

struct stream_instruction {
	uint16_t opcode;
	uint8_t input_count, output_count;
};

struct stream_operand {
	uint8_t space, index, type, rank;
	uint32_t offset;
	float scale;
	int32_t zero_point;
};

struct stream_reader {
	const uint8_t *next;
	size_t bytes_left;
	uint32_t instructions_left;
};

/* Check a whole program against its header and the limits. It must not change afterwards. */
enum sim_status stream_verify(const struct microcode *microcode, struct neutron_error *error);

/* Read a verified program. */
struct stream_reader stream_open(const struct microcode *microcode);
bool stream_next(struct stream_reader *reader, struct isa_instruction *instruction);

#endif
