// SPDX-License-Identifier: MIT
#include "format/microcode.h"

#include "base/util.h"
#include "format/limits.h"

#define PROFILE_FLAG (1u << 31)

/* The words that every layout has. */
enum {
	WORD_MAGIC,
	WORD_BUILD_HASH,
	WORD_CODE_BYTES,
	WORD_SECOND_SECTION_BYTES,
	WORD_VERSION,
	WORD_SIZE_TABLE_BYTES,
	WORD_MICROCODE_BYTES,
	WORD_WEIGHTS_BYTES,
};

/* Where the others are; 0 if a layout lacks one. */
static const struct header_layout {
	uint8_t bytes;
	uint8_t kernels, scratch, profile, debug, inputs, outputs;
} layouts[] = {
	[NEUTRON_MICROCODE_LEGACY] = { MICROCODE_MIN_HEADER_BYTES, 0, 8, 0, 0, 9, 10 },
	[NEUTRON_MICROCODE_V0] = { MICROCODE_MIN_HEADER_BYTES, 8, 9, 0, 0, 11, 12 },
	[NEUTRON_MICROCODE_V1] = { MICROCODE_V1_HEADER_BYTES, 8, 9, 10, 11, 13, 14 },
};

static uint32_t word(const uint8_t *words, size_t index)
{
	return load_u32(words + index * sizeof(uint32_t));
}

static uint32_t optional_word(const uint8_t *words, size_t index)
{
	return index ? word(words, index) : 0;
}

static void set_word(uint8_t *words, size_t index, size_t value)
{
	store_u32(words + index * sizeof(uint32_t), value);
}

bool microcode_has_magic(struct neutron_blob blob)
{
	return blob.size >= sizeof(uint32_t) && word(blob.data, WORD_MAGIC) == MICROCODE_MAGIC;
}

uint32_t microcode_claimed_bytes(const void *header)
{
	return word(header, WORD_MICROCODE_BYTES);
}

/* No word names the layout, but the lengths and the counts add up in only one. */
static bool layout_fits(const uint8_t *header, const struct header_layout *layout)
{
	uint64_t code_end = (uint64_t)layout->bytes + word(header, WORD_CODE_BYTES);
	uint64_t table_bytes = word(header, WORD_SIZE_TABLE_BYTES);
	uint64_t inputs = word(header, layout->inputs), outputs = word(header, layout->outputs);

	return inputs && outputs && table_bytes == (inputs + outputs) * sizeof(uint32_t) &&
	       word(header, WORD_MICROCODE_BYTES) ==
		       align_up(code_end, MICROCODE_BLOB_ALIGNMENT) +
			       word(header, WORD_SECOND_SECTION_BYTES) + table_bytes;
}

static int find_layout(const uint8_t *header, struct neutron_error *error)
{
	int found = 0, matches = 0;

	for (int i = 0; i < (int)ARRAY_SIZE(layouts); i++) {
		if (layout_fits(header, &layouts[i])) {
			found = i;
			matches++;
		}
	}
	if (matches == 1)
		return found;
	return failure(
		error, -ENOTSUP,
		"unknown microcode version: the header of converter build 0x%08x fits %s of the known layouts; it is damaged, or newer than this library",
		word(header, WORD_BUILD_HASH), matches ? "more than one" : "none");
}

static struct microcode read_header(const uint8_t *header, enum neutron_microcode_layout which)
{
	const struct header_layout *layout = &layouts[which];
	const uint8_t *size_table =
		header + (word(header, WORD_MICROCODE_BYTES) - word(header, WORD_SIZE_TABLE_BYTES));
	const uint32_t second_bytes = word(header, WORD_SECOND_SECTION_BYTES);

	return (struct microcode){
		.layout = which,
		.build_hash = word(header, WORD_BUILD_HASH),
		.microcode_bytes = word(header, WORD_MICROCODE_BYTES),
		.weights_bytes = word(header, WORD_WEIGHTS_BYTES),
		.kernels_bytes = optional_word(header, layout->kernels),
		.scratch_bytes = word(header, layout->scratch),
		.profile_bytes = optional_word(header, layout->profile) & ~PROFILE_FLAG,
		.debug_bytes = optional_word(header, layout->debug),
		.input_count = word(header, layout->inputs),
		.output_count = word(header, layout->outputs),
		.code = { header + layout->bytes, word(header, WORD_CODE_BYTES) },
		.transfers = { size_table - second_bytes, second_bytes },
		.size_table = size_table,
	};
}

int microcode_parse(struct neutron_blob blob, struct microcode *microcode,
		    struct neutron_error *error)
{
	int layout;

	if (!microcode_has_magic(blob))
		return failure(error, -EBADMSG, "not Neutron microcode: it lacks the magic number");
	if (blob.size < MICROCODE_MIN_HEADER_BYTES)
		return failure(error, -EBADMSG,
			       "the microcode is truncated: %zu bytes cannot hold its header",
			       blob.size);
	layout = find_layout(blob.data, error);
	if (layout < 0)
		return layout;
	if (microcode_claimed_bytes(blob.data) > blob.size)
		return failure(
			error, -EBADMSG,
			"the microcode is truncated: its header claims %u bytes, but there are %zu",
			microcode_claimed_bytes(blob.data), blob.size);

	*microcode = read_header(blob.data, layout);
	return limit_check(MAX(microcode->input_count, microcode->output_count),
			   LIMIT_GRAPH_TENSORS, "inputs or outputs of one graph", error);
}

uint32_t microcode_input_bytes(const struct microcode *microcode, uint32_t index)
{
	return word(microcode->size_table, index);
}

uint32_t microcode_output_bytes(const struct microcode *microcode, uint32_t index)
{
	return word(microcode->size_table, (size_t)microcode->input_count + index);
}

static size_t size_table_bytes(const struct microcode *microcode)
{
	return ((size_t)microcode->input_count + microcode->output_count) * sizeof(uint32_t);
}

size_t microcode_composed_bytes(const struct microcode *microcode)
{
	return align_up(MICROCODE_V1_HEADER_BYTES + microcode->code.size,
			MICROCODE_BLOB_ALIGNMENT) +
	       size_table_bytes(microcode);
}

void microcode_compose(const struct microcode *microcode, void *destination)
{
	const struct header_layout *layout = &layouts[NEUTRON_MICROCODE_V1];
	size_t total = microcode_composed_bytes(microcode), table = size_table_bytes(microcode);
	uint8_t *header = destination;

	memset(header, 0, total);
	set_word(header, WORD_MAGIC, MICROCODE_MAGIC);
	set_word(header, WORD_BUILD_HASH, microcode->build_hash);
	set_word(header, WORD_CODE_BYTES, microcode->code.size);
	set_word(header, WORD_VERSION, microcode->code.size);
	set_word(header, WORD_SIZE_TABLE_BYTES, table);
	set_word(header, WORD_MICROCODE_BYTES, total);
	set_word(header, WORD_WEIGHTS_BYTES, microcode->weights_bytes);
	set_word(header, layout->kernels, microcode->kernels_bytes);
	set_word(header, layout->scratch, microcode->scratch_bytes);
	set_word(header, layout->profile, microcode->profile_bytes);
	set_word(header, layout->debug, microcode->debug_bytes);
	set_word(header, layout->inputs, microcode->input_count);
	set_word(header, layout->outputs, microcode->output_count);
	if (microcode->code.size)
		memcpy(header + layout->bytes, microcode->code.data, microcode->code.size);
	memcpy(header + total - table, microcode->size_table, table);
}
