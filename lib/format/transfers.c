// SPDX-License-Identifier: MIT
#include "format/transfers.h"

#include <stdio.h>

#include "base/util.h"

/* A chunk is this header, a program of four streams, and the records. */
enum {
	CHUNK_PROGRAM_BYTES,
	CHUNK_RECORD_BYTES,
	CHUNK_READ_STREAM_BYTES,
	CHUNK_WRITE_STREAM_BYTES,
	CHUNK_HEADER_WORDS = 6,
};

#define WORD_BYTES 4
#define CHUNK_HEADER_BYTES ((size_t)CHUNK_HEADER_WORDS * WORD_BYTES)
#define RECORD_BYTES 6

/* The words of an instruction that transfers. */
enum {
	WORD_OPCODE = 0,
	WORD_READ_ADDRESS = 3,
	WORD_WRITE_ADDRESS = 4,
	WORD_LENGTH = 5,
	WORD_TOTAL_OF_ROWS = 7,
	WORD_ROWS = 8,
	WORD_COMPRESSED_LENGTH = 11,
};

#define ADDRESS_OFFSET 0x7fffffffu
#define TOTAL_OF_ROWS 0x3ffff0u
#define STRIDE_BITS 18

/* An instruction that goes by rows has WORD_ROWS as its @length_word. */
static const struct form {
	uint8_t opcode;
	bool write;
	uint8_t length_word;
} forms[] = {
	{ 0x01, false, WORD_LENGTH }, { 0x03, false, WORD_ROWS },
	{ 0x04, false, WORD_LENGTH }, { 0x05, false, WORD_ROWS },
	{ 0x0f, false, WORD_LENGTH }, { 0x13, false, WORD_COMPRESSED_LENGTH },
	{ 0x06, true, WORD_LENGTH },  { 0x07, true, WORD_ROWS },
};

static uint32_t word(const uint8_t *words, size_t index)
{
	return load_u32(words + index * WORD_BYTES);
}

uint32_t transfer_tensor_count(const struct microcode *microcode)
{
	return microcode->input_count + microcode->output_count + 3;
}

struct transfer_tensor transfer_tensor(const struct microcode *microcode, uint32_t number)
{
	const uint32_t weights = microcode->input_count;
	const uint32_t kernels = weights + 1 + microcode->output_count;

	if (number < weights)
		return (struct transfer_tensor){ TENSOR_GROUP_INPUTS, number };
	if (number == weights)
		return (struct transfer_tensor){ TENSOR_GROUP_WEIGHTS, 0 };
	if (number < kernels)
		return (struct transfer_tensor){ TENSOR_GROUP_OUTPUTS, number - weights - 1 };
	return (struct transfer_tensor){ number == kernels ? TENSOR_GROUP_KERNELS :
							     TENSOR_GROUP_SCRATCH,
					 0 };
}

struct tensor_label tensor_label(struct transfer_tensor tensor)
{
	struct tensor_label label;

	if (tensor.group == TENSOR_GROUP_INPUTS || tensor.group == TENSOR_GROUP_OUTPUTS)
		snprintf(label.text, sizeof(label.text), "%s %u",
			 tensor.group == TENSOR_GROUP_INPUTS ? "input" : "output", tensor.index);
	else
		snprintf(label.text, sizeof(label.text), "%s", tensor_group_name(tensor.group));
	return label;
}

static bool enter_chunk(struct transfer_reader *reader)
{
	const uint8_t *chunk = reader->rest.data;
	uint64_t program, records, streams = 0, padded;

	if (reader->rest.size < CHUNK_HEADER_BYTES)
		return false;
	program = word(chunk, CHUNK_PROGRAM_BYTES);
	records = word(chunk, CHUNK_RECORD_BYTES);
	for (size_t i = CHUNK_READ_STREAM_BYTES; i < CHUNK_HEADER_WORDS; i++)
		streams += word(chunk, i);
	padded = align_up(CHUNK_HEADER_BYTES + program + records, MICROCODE_BLOB_ALIGNMENT);
	if (streams != program || program % WORD_BYTES || records % RECORD_BYTES ||
	    padded > reader->rest.size)
		return false;

	reader->program = chunk + CHUNK_HEADER_BYTES;
	reader->read_stream_bytes = word(chunk, CHUNK_READ_STREAM_BYTES);
	reader->write_stream_bytes = word(chunk, CHUNK_WRITE_STREAM_BYTES);
	reader->records = (struct neutron_blob){ reader->program + program, records };
	reader->rest = (struct neutron_blob){ chunk + padded, reader->rest.size - padded };
	return true;
}

/* Unless the chunks add up to the section, the ones that seemed to parse did so by chance. */
bool transfers_open(const struct microcode *microcode, struct transfer_reader *reader)
{
	struct transfer_reader trial = { .microcode = microcode, .rest = microcode->transfers };

	*reader = trial;
	while (enter_chunk(&trial))
		;
	if (trial.rest.size || microcode->build_hash == MICROCODE_VIRT_MARKER)
		reader->rest.size = 0;
	return reader->rest.size;
}

/* @words is how many there are from @instruction to the end of its stream. */
static bool read_length(const uint8_t *instruction, size_t words, struct transfer_record *record)
{
	const struct form *form = forms;
	uint32_t row, rows;

	while (form->opcode != word(instruction, WORD_OPCODE) || form->write != record->write) {
		if (++form == forms + ARRAY_SIZE(forms))
			return false;
	}
	if (form->length_word >= words)
		return false;
	if (form->length_word != WORD_ROWS) {
		record->bytes = word(instruction, form->length_word);
		return true;
	}

	/* Only rows with no gap between them have been seen. */
	row = word(instruction, WORD_LENGTH);
	rows = word(instruction, WORD_ROWS);
	record->bytes = word(instruction, WORD_TOTAL_OF_ROWS) & TOTAL_OF_ROWS;
	return (rows & ((1u << STRIDE_BITS) - 1)) == row &&
	       (uint64_t)(rows >> STRIDE_BITS) * row == record->bytes;
}

/* Nobody has seen where a profile or debug area is numbered, so what could follow it is unknown. */
static bool is_known_tensor(const struct microcode *microcode, uint32_t number)
{
	if (microcode->profile_bytes || microcode->debug_bytes)
		return number <= microcode->input_count + microcode->output_count;
	return number < transfer_tensor_count(microcode);
}

/* A record points at the address word of an instruction, in the stream that reads or the next. */
static bool decode(const struct transfer_reader *reader, uint32_t at,
		   struct transfer_record *record)
{
	const bool write = at >= reader->read_stream_bytes;
	const size_t start = write ? reader->read_stream_bytes : 0;
	const size_t end = start + (write ? reader->write_stream_bytes : reader->read_stream_bytes);
	const size_t before = (size_t)(write ? WORD_WRITE_ADDRESS : WORD_READ_ADDRESS) * WORD_BYTES;

	if (at % WORD_BYTES || at - start < before || (uint64_t)at + WORD_BYTES > end ||
	    !is_known_tensor(reader->microcode, record->number))
		return false;
	record->write = write;
	record->offset = load_u32(reader->program + at) & ADDRESS_OFFSET;
	return read_length(reader->program + at - before, (end - at + before) / WORD_BYTES, record);
}

bool transfers_next(struct transfer_reader *reader, struct transfer_record *record)
{
	const uint8_t *bytes;

	while (!reader->records.size) {
		if (!enter_chunk(reader))
			return false;
	}
	bytes = reader->records.data;
	reader->records =
		(struct neutron_blob){ bytes + RECORD_BYTES, reader->records.size - RECORD_BYTES };
	*record = (struct transfer_record){ .number = load_u16(bytes + WORD_BYTES) };
	record->known = decode(reader, load_u32(bytes), record);
	return true;
}

bool transfers_summarise(const struct microcode *microcode, struct transfer_summary *summary)
{
	struct transfer_reader reader;
	struct transfer_record record;
	const bool has_records = transfers_open(microcode, &reader);

	memset(summary, 0, sizeof(*summary));
	while (transfers_next(&reader, &record)) {
		struct tensor_traffic *traffic;

		summary->records++;
		if (!record.known) {
			summary->unchecked++;
			continue;
		}
		traffic = &summary->tensors[record.number];
		*(record.write ? &traffic->writes : &traffic->reads) += 1;
		*(record.write ? &traffic->bytes_written : &traffic->bytes_read) += record.bytes;
		traffic->reach = MAX(traffic->reach, (uint64_t)record.offset + record.bytes);
	}
	return has_records;
}

#define REMEDY "the model is damaged, so copy or convert it again"

static int check_record(const struct microcode *microcode, const struct transfer_record *record,
			struct neutron_error *error)
{
	const struct transfer_tensor tensor = transfer_tensor(microcode, record->number);
	const uint32_t size = tensor_group_bytes(microcode, tensor.group, tensor.index);

	if (record->write && tensor.group != TENSOR_GROUP_OUTPUTS &&
	    tensor.group != TENSOR_GROUP_SCRATCH)
		return failure(error, -EBADMSG,
			       "the microcode writes to its read-only tensor \"%s\"; " REMEDY,
			       tensor_label(tensor).text);
	if ((uint64_t)record->offset + record->bytes > size)
		return failure(
			error, -EBADMSG,
			"the microcode %s %u bytes at offset %u of its tensor \"%s\", which has only %u; " REMEDY,
			record->write ? "writes" : "reads", record->bytes, record->offset,
			tensor_label(tensor).text, size);
	return 0;
}

int transfers_check(const struct microcode *microcode, struct neutron_error *error)
{
	struct transfer_reader reader;
	struct transfer_record record;
	int ret = 0;

	transfers_open(microcode, &reader);
	while (!ret && transfers_next(&reader, &record))
		ret = record.known ? check_record(microcode, &record, error) : 0;
	return ret;
}
