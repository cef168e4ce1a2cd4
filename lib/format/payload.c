// SPDX-License-Identifier: MIT
#include "format/payload.h"

#include "base/util.h"

enum {
	BYTE_INPUTS,
	BYTE_OUTPUTS,
	BYTE_INPUT_ARGUMENTS
};

static size_t padded(size_t bytes)
{
	return align_up(bytes, MICROCODE_BLOB_ALIGNMENT);
}

/* Without the padding. B's first byte of padding reads as C's version 0. */
static size_t header_bytes(bool has_maps, size_t tensor_count)
{
	return has_maps ? 3 + 2 * tensor_count + 1 : 2 + tensor_count;
}

static size_t claimed_header_bytes(struct neutron_blob blob, bool has_maps)
{
	return header_bytes(has_maps, (size_t)blob.data[BYTE_INPUTS] + blob.data[BYTE_OUTPUTS]);
}

/* What follows the first @bytes of @blob and their padding. */
static struct neutron_blob after(struct neutron_blob blob, size_t bytes)
{
	size_t skipped = MIN(padded(bytes), blob.size);

	return (struct neutron_blob){ blob.data + skipped, blob.size - skipped };
}

static bool magic_follows_header(struct neutron_blob blob, bool has_maps)
{
	return blob.size > BYTE_OUTPUTS &&
	       microcode_has_magic(after(blob, claimed_header_bytes(blob, has_maps)));
}

bool payload_is_plausible(struct neutron_blob blob)
{
	return magic_follows_header(blob, false) || magic_follows_header(blob, true);
}

static int read_blobs(struct neutron_blob rest, struct payload *payload,
		      struct neutron_error *error)
{
	const struct microcode *header = &payload->header;
	int ret = microcode_parse(rest, &payload->header, error);

	if (ret)
		return ret;
	payload->microcode = (struct neutron_blob){ rest.data, header->microcode_bytes };
	rest = after(rest, header->microcode_bytes);
	if (header->weights_bytes > rest.size)
		return failure(
			error, -EBADMSG,
			"the payload is truncated: its weights need %u bytes, but %zu are left",
			header->weights_bytes, rest.size);
	payload->weights = (struct neutron_blob){ rest.data, header->weights_bytes };
	payload->kernels = after(rest, header->weights_bytes);
	if (header->kernels_bytes > payload->kernels.size)
		return failure(
			error, -EBADMSG,
			"the payload is truncated: its kernels need %u bytes, but %zu are left",
			header->kernels_bytes, payload->kernels.size);
	return 0;
}

/* A NULL @map is the identity. Only an input may be passed to the NPU twice. */
static int read_tensors(struct payload_tensors *tensors, const uint8_t *formats, const uint8_t *map,
			uint32_t argument_count, bool is_output, struct neutron_error *error)
{
	const char *side = is_output ? "output" : "input";
	bool taken[LIMIT_GRAPH_TENSORS] = { 0 };

	for (uint32_t i = 0; i < tensors->count; i++) {
		uint32_t argument = map ? map[i] : i;

		if (formats[i] > 1)
			return failure(error, -ENOTSUP,
				       "the payload gives %s %u the unknown format %u", side, i,
				       formats[i]);
		if (argument >= argument_count || (is_output && taken[argument]))
			return failure(
				error, -EBADMSG,
				"the payload's %s map is invalid: entry %u is argument %u of %u",
				side, i, argument, argument_count);
		taken[argument] = true;
		tensors->formats[i] = formats[i];
		tensors->map[i] = argument;
	}
	return 0;
}

static int check_version(uint8_t version, const struct microcode *header,
			 struct neutron_error *error)
{
	if (version > 1)
		return failure(error, -ENOTSUP, "unknown payload version %u; 0 and 1 are known",
			       version);
	if (version != (header->layout == NEUTRON_MICROCODE_V1))
		return failure(error, -EBADMSG,
			       "the payload's version %u disagrees with its microcode's header",
			       version);
	return 0;
}

static int check_counts(const struct payload *payload, uint32_t argument_count,
			struct neutron_error *error)
{
	const struct microcode *header = &payload->header;

	if (payload->inputs.count != header->input_count ||
	    payload->outputs.count != header->output_count)
		return failure(
			error, -EBADMSG,
			"the payload has %u inputs and %u outputs, but its microcode has %u and %u",
			payload->inputs.count, payload->outputs.count, header->input_count,
			header->output_count);
	if (argument_count &&
	    argument_count != payload->input_argument_count + payload->outputs.count)
		return failure(
			error, -EBADMSG,
			"the payload takes %u input and %u output arguments, but its call has %u in all",
			payload->input_argument_count, payload->outputs.count, argument_count);
	return 0;
}

static int check_padding(const uint8_t *header, size_t bytes, struct neutron_error *error)
{
	for (size_t i = bytes; i < padded(bytes); i++)
		if (header[i])
			return failure(
				error, -ENOTSUP,
				"unknown payload variant: byte %zu, after the header, is not 0", i);
	return 0;
}

/* Read @blob as variant A, or with @has_maps as B or C. */
static int read_as(struct neutron_blob blob, bool has_maps, uint32_t argument_count,
		   struct payload *payload, struct neutron_error *error)
{
	size_t inputs = blob.data[BYTE_INPUTS], outputs = blob.data[BYTE_OUTPUTS];
	size_t bytes = claimed_header_bytes(blob, has_maps);
	const uint8_t *formats = blob.data + BYTE_INPUT_ARGUMENTS + has_maps;
	const uint8_t *maps = formats + inputs + outputs;
	uint8_t version = has_maps ? blob.data[bytes - 1] : 0;
	int ret;

	*payload = (struct payload){
		.variant = !has_maps ? NEUTRON_PAYLOAD_A :
			   version   ? NEUTRON_PAYLOAD_C :
				       NEUTRON_PAYLOAD_B,
		.input_argument_count = has_maps ? blob.data[BYTE_INPUT_ARGUMENTS] : inputs,
		.inputs.count = inputs,
		.outputs.count = outputs,
	};
	ret = read_blobs(after(blob, bytes), payload, error);
	ret = ret ?: check_version(version, &payload->header, error);
	ret = ret ?: check_counts(payload, argument_count, error);
	if (!ret)
		ret = read_tensors(&payload->inputs, formats, has_maps ? maps : NULL,
				   payload->input_argument_count, false, error);
	if (!ret)
		ret = read_tensors(&payload->outputs, formats + inputs,
				   has_maps ? maps + inputs : NULL, outputs, true, error);
	return ret ?: check_padding(blob.data, bytes, error);
}

/* These converter builds are older than variant B. */
static bool is_known_as_variant_a(uint32_t build_hash)
{
	return build_hash == 0x1b86b19d || build_hash == 0x2ededb8b;
}

int payload_parse(struct neutron_blob blob, uint32_t argument_count,
		  enum neutron_payload_variant variant, struct payload *payload,
		  struct neutron_error *error)
{
	bool may_be_a = magic_follows_header(blob, false),
	     may_be_b = magic_follows_header(blob, true);
	bool has_maps = may_be_b;

	if (!may_be_a && !may_be_b)
		return failure(
			error, -EBADMSG,
			"not a NeutronBackend payload, or a truncated one: no microcode follows its header");

	if (may_be_a && may_be_b && !read_as(blob, false, argument_count, payload, NULL)) {
		has_maps = !read_as(blob, true, argument_count, payload, NULL);
		if (has_maps && variant == NEUTRON_PAYLOAD_AUTO) {
			if (!is_known_as_variant_a(payload->header.build_hash))
				return failure(
					error, -ENOTUNIQ,
					"the payload's header is valid as variant A and as variant B, which transpose different tensors; name the payload variant: A if it was exported before August 2025, else B");
			variant = NEUTRON_PAYLOAD_A;
		}
		has_maps = has_maps && variant != NEUTRON_PAYLOAD_A;
	}
	return read_as(blob, has_maps, argument_count, payload, error);
}

static int check_blob(struct neutron_blob *blob, uint32_t claimed, const char *name,
		      struct neutron_error *error)
{
	if (!blob->data)
		blob->size = 0;
	else if (blob->size == NEUTRON_SIZE_FROM_HEADER)
		blob->size = claimed;
	if (claimed > blob->size)
		return failure(error, -EBADMSG,
			       "the microcode needs %u bytes of %s, but there are %zu", claimed,
			       name, blob->size);
	return 0;
}

int payload_from_blobs(struct neutron_blob microcode, struct neutron_blob weights,
		       struct neutron_blob kernels, struct payload *payload,
		       struct neutron_error *error)
{
	const struct microcode *header = &payload->header;
	int ret;

	*payload = (struct payload){ .weights = weights, .kernels = kernels };
	if (!microcode.data)
		microcode.size = 0;
	ret = microcode_parse(microcode, &payload->header, error);
	if (ret)
		return ret;

	payload->microcode = (struct neutron_blob){ microcode.data, header->microcode_bytes };
	payload->input_argument_count = header->input_count;
	payload->inputs.count = header->input_count;
	payload->outputs.count = header->output_count;
	for (uint32_t i = 0; i < LIMIT_GRAPH_TENSORS; i++)
		payload->inputs.map[i] = payload->outputs.map[i] = i;
	ret = check_blob(&payload->weights, header->weights_bytes, "weights", error);
	return ret ?: check_blob(&payload->kernels, header->kernels_bytes, "kernels", error);
}

size_t payload_composed_bytes(const struct payload *payload)
{
	return padded(header_bytes(true, (size_t)payload->inputs.count + payload->outputs.count)) +
	       padded(payload->microcode.size) + padded(payload->weights.size) +
	       padded(payload->kernels.size);
}

static uint8_t *append_padded(uint8_t *cursor, struct neutron_blob blob)
{
	if (blob.size)
		memcpy(cursor, blob.data, blob.size);
	memset(cursor + blob.size, 0, padded(blob.size) - blob.size);
	return cursor + padded(blob.size);
}

void payload_compose(const struct payload *payload, void *destination)
{
	uint8_t header[4 + 4 * LIMIT_GRAPH_TENSORS], *cursor = header;

	*cursor++ = payload->inputs.count;
	*cursor++ = payload->outputs.count;
	*cursor++ = payload->input_argument_count;
	cursor = mempcpy(cursor, payload->inputs.formats, payload->inputs.count);
	cursor = mempcpy(cursor, payload->outputs.formats, payload->outputs.count);
	cursor = mempcpy(cursor, payload->inputs.map, payload->inputs.count);
	cursor = mempcpy(cursor, payload->outputs.map, payload->outputs.count);
	*cursor++ = payload->header.layout == NEUTRON_MICROCODE_V1;

	cursor = append_padded(destination, (struct neutron_blob){ header, cursor - header });
	cursor = append_padded(cursor, payload->microcode);
	cursor = append_padded(cursor, payload->weights);
	append_padded(cursor, payload->kernels);
}
