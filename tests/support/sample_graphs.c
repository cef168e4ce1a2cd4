// SPDX-License-Identifier: MIT
#include "sample_graphs.h"

#include <stdlib.h>

#include "base/util.h"
#include "format/payload.h"
#include "sim/isa.h"

static struct isa_operand bytes_in(enum isa_space space, uint32_t index, uint32_t count)
{
	return (struct isa_operand){
		.space = space,
		.index = index,
		.type = ISA_INT8,
		.scale = 1,
		.rank = 1,
		.shape = { count },
	};
}

/* Without @b it is a copy. */
static int emit(struct isa_encoder *encoder, struct isa_operand sum, struct isa_operand a,
		struct isa_operand b)
{
	const struct isa_instruction instruction = {
		.opcode = b.space == ISA_ABSENT ? ISA_RESHAPE : ISA_ADD,
		.input_count = b.space == ISA_ABSENT ? 1 : 2,
		.output_count = 1,
		.inputs = { a, b },
		.outputs = { sum },
	};

	return isa_encoder_add(encoder, &instruction, NULL);
}

static struct sample finish(struct isa_encoder *encoder, struct isa_sizes sizes, int8_t addend,
			    struct payload *payload)
{
	uint8_t *weights = malloc(sizes.weights_bytes), *microcode = NULL;
	struct sample sample = { 0 };

	/* Room for one record more than there will be. */
	sizes.profile_bytes = (encoder->instruction_count + 1) * ISA_PROFILE_RECORD_BYTES;
	sizes.input_count = payload->inputs.count;
	sizes.output_count = payload->outputs.count;
	if (weights &&
	    !isa_encoder_finish(encoder, &sizes, &microcode, &payload->microcode.size, NULL)) {
		memset(weights, addend, sizes.weights_bytes);
		payload->microcode.data = microcode;
		payload->weights = (struct neutron_blob){ weights, sizes.weights_bytes };
		payload->header.layout = NEUTRON_MICROCODE_V1;
		sample.size = payload_composed_bytes(payload);
		sample.data = malloc(sample.size);
	}
	if (sample.data)
		payload_compose(payload, sample.data);
	isa_encoder_release(encoder);
	free(microcode);
	free(weights);
	return sample;
}

struct sample sample_adder(struct adder adder)
{
	struct payload payload = {
		.input_argument_count = 1,
		.inputs = { .count = 1, .formats = { adder.channels_last_input } },
		.outputs = { .count = 1, .formats = { adder.channels_last_output } },
	};
	const struct isa_sizes sizes = {
		.input_bytes = &adder.elements,
		.output_bytes = &adder.elements,
		.weights_bytes = 1 + adder.unused_weights,
		.scratch_bytes = adder.elements,
	};
	struct isa_operand scratch = bytes_in(ISA_SCRATCH, 0, adder.elements), none = { 0 };
	struct isa_encoder encoder = { 0 };

	for (uint32_t i = 0; i <= adder.repeats; i++)
		emit(&encoder, scratch, bytes_in(ISA_INPUT, 0, adder.elements),
		     bytes_in(ISA_WEIGHTS, 0, 1));
	emit(&encoder, bytes_in(ISA_OUTPUT, 0, adder.elements), scratch, none);
	return finish(&encoder, sizes, adder.addend, &payload);
}

struct sample sample_mixer(void)
{
	enum {
		NARROW = MIXER_ELEMENTS,
		WIDE = MIXER_ELEMENTS * sizeof(int32_t)
	};
	struct payload payload = {
		.input_argument_count = 4,
		.inputs = { .count = 3, .formats = { 1, 1, 0 }, .map = { 3, 0, 1 } },
		.outputs = { .count = 3, .formats = { 1, 0, 0 }, .map = { 2, 0, 1 } },
	};
	const struct isa_sizes sizes = {
		.input_bytes = (const uint32_t[]){ WIDE, NARROW, NARROW },
		.output_bytes = (const uint32_t[]){ NARROW, WIDE, NARROW },
		.weights_bytes = 1,
	};
	struct isa_operand plain = bytes_in(ISA_INPUT, 2, NARROW), none = { 0 };
	struct isa_encoder encoder = { 0 };

	emit(&encoder, bytes_in(ISA_OUTPUT, 0, NARROW), bytes_in(ISA_INPUT, 1, NARROW), plain);
	emit(&encoder, bytes_in(ISA_OUTPUT, 1, WIDE), bytes_in(ISA_INPUT, 0, WIDE), none);
	emit(&encoder, bytes_in(ISA_OUTPUT, 2, NARROW), plain, bytes_in(ISA_WEIGHTS, 0, 1));
	return finish(&encoder, sizes, MIXER_ADDEND, &payload);
}
