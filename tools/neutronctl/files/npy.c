// SPDX-License-Identifier: MIT
#include "neutronctl/files/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_BYTES 6
#define V1_PREAMBLE_BYTES 10
#define V2_PREAMBLE_BYTES 12
#define HEADER_ALIGNMENT 64

static const struct {
	const char *code;
	enum neutron_type type;
} types[] = {
	{ "b1", NEUTRON_TYPE_BOOL },	{ "u1", NEUTRON_TYPE_UINT8 },
	{ "i1", NEUTRON_TYPE_INT8 },	{ "u2", NEUTRON_TYPE_UINT16 },
	{ "i2", NEUTRON_TYPE_INT16 },	{ "i4", NEUTRON_TYPE_INT32 },
	{ "i8", NEUTRON_TYPE_INT64 },	{ "f2", NEUTRON_TYPE_FLOAT16 },
	{ "f4", NEUTRON_TYPE_FLOAT32 }, { "f8", NEUTRON_TYPE_FLOAT64 },
};

struct header {
	char descr[16];
	bool has_order, has_shape, fortran_order;
	struct neutron_tensor tensor;
};

bool npy_has_magic(const uint8_t *data, size_t size)
{
	return size >= MAGIC_BYTES && !memcmp(data, MAGIC, MAGIC_BYTES);
}

/* The header is a Python dictionary. Each take function steps over what it recognises. */
static bool take(const char **text, const char *token)
{
	*text += strspn(*text, " \t\r\n");
	if (strncmp(*text, token, strlen(token)) != 0)
		return false;
	*text += strlen(token);
	return true;
}

static bool take_string(const char **text, char *string, size_t size)
{
	const char *end;

	if (!take(text, "'") && !take(text, "\""))
		return false;
	end = strchr(*text, (*text)[-1]);
	if (!end)
		return false;
	snprintf(string, size, "%.*s", (int)(end - *text), *text);
	*text = end + 1;
	return true;
}

static int malformed(struct neutron_error *error)
{
	return failure(error, -EINVAL, "the .npy header is malformed");
}

static int take_shape(const char **text, struct neutron_tensor *tensor, struct neutron_error *error)
{
	if (!take(text, "("))
		return malformed(error);

	for (tensor->rank = 0; !take(text, ")"); take(text, ",")) {
		unsigned long long size;
		char *end;

		if (!isdigit((unsigned char)**text))
			return malformed(error);
		size = strtoull(*text, &end, 10);
		if (tensor->rank == NEUTRON_MAX_RANK || size > INT32_MAX)
			return failure(error, -EFBIG,
				       "the array is past the limits of %d dimensions and 2 GiB",
				       NEUTRON_MAX_RANK);
		tensor->shape[tensor->rank++] = (int32_t)size;
		/* Python 2 wrote an L after each size. */
		*text = end + (*end == 'L');
	}
	return 0;
}

static int take_member(const char **text, struct header *header, struct neutron_error *error)
{
	char key[16];

	if (!take_string(text, key, sizeof(key)) || !take(text, ":"))
		return malformed(error);

	if (!strcmp(key, "shape")) {
		header->has_shape = true;
		return take_shape(text, &header->tensor, error);
	}
	if (!strcmp(key, "fortran_order")) {
		header->has_order = true;
		header->fortran_order = take(text, "True");
		return header->fortran_order || take(text, "False") ? 0 : malformed(error);
	}
	if (strcmp(key, "descr") != 0)
		return malformed(error);
	if (take(text, "["))
		return failure(error, -ENOTSUP, "the array holds records; save one plain array");
	return take_string(text, header->descr, sizeof(header->descr)) ? 0 : malformed(error);
}

static int find_type(struct header *header, struct neutron_error *error)
{
	const char *code = header->descr + strspn(header->descr, "<>|=");

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(code, types[i].code)) {
			header->tensor.type = types[i].type;
			return 0;
		}
	}
	if (*code == 'O')
		return failure(error, -ENOTSUP,
			       "the array holds pickled Python objects; save one array of numbers");
	return failure(error, -ENOTSUP,
		       "arrays of dtype '%s' are not supported; convert with astype()",
		       header->descr);
}

static int parse_dictionary(const char *text, struct header *header, struct neutron_error *error)
{
	if (!take(&text, "{"))
		return malformed(error);

	for (; !take(&text, "}"); take(&text, ",")) {
		int ret = take_member(&text, header, error);

		if (ret)
			return ret;
	}
	if (!header->descr[0] || !header->has_order || !header->has_shape)
		return malformed(error);
	return find_type(header, error);
}

/* Return where the elements start. */
static int read_header(struct header *header, const uint8_t *data, size_t size,
		       struct neutron_error *error)
{
	char text[NPY_MAX_HEADER_BYTES + 1];
	size_t start, length;
	int ret;

	if (!npy_has_magic(data, size))
		return failure(error, -EINVAL, "not a .npy file; save it with numpy.save()");
	if (size < V2_PREAMBLE_BYTES)
		return failure(error, -EINVAL, "the .npy header is truncated");
	if (data[6] < 1 || data[6] > 3)
		return failure(error, -ENOTSUP, ".npy version %u.%u is not supported", data[6],
			       data[7]);

	start = data[6] == 1 ? V1_PREAMBLE_BYTES : V2_PREAMBLE_BYTES;
	length = load_u32(data + 8) & (data[6] == 1 ? UINT16_MAX : UINT32_MAX);
	if (length > NPY_MAX_HEADER_BYTES)
		return failure(error, -EFBIG, "the .npy header is past the limit of %d bytes",
			       NPY_MAX_HEADER_BYTES);
	if (length > size - start)
		return failure(error, -EINVAL, "the .npy header is truncated");

	memcpy(text, data + start, length);
	text[length] = '\0';
	ret = parse_dictionary(text, header, error);
	return ret ? ret : (int)(start + length);
}

static int check_size(const struct neutron_tensor *tensor, size_t available,
		      struct neutron_error *error)
{
	uint64_t bytes = neutron_type_size(tensor->type);

	for (uint32_t i = 0; i < tensor->rank; i++) {
		bytes *= tensor->shape[i];
		if (bytes > INT32_MAX)
			return failure(error, -EFBIG, "an array of %s is past the limit of 2 GiB",
				       shape_text(tensor).text);
	}
	if (bytes != available)
		return failure(error, -EINVAL, "%s: %s %s takes %" PRIu64 " bytes, and it has %zu",
			       bytes > available ? "the file is truncated" :
						   "the file holds more than one array",
			       neutron_type_name(tensor->type), shape_text(tensor).text, bytes,
			       available);
	return 0;
}

/* Where the element with @index in C order is in Fortran order. */
static size_t fortran_index(const struct neutron_tensor *tensor, size_t index)
{
	size_t place = 0;

	for (uint32_t axis = tensor->rank; axis--; index /= tensor->shape[axis])
		place = place * tensor->shape[axis] + index % tensor->shape[axis];
	return place;
}

static void copy_elements(uint8_t *to, const uint8_t *from, const struct header *header)
{
	size_t count = tensor_elements(&header->tensor);
	size_t size = neutron_type_size(header->tensor.type);
	size_t byte_flip = header->descr[0] == '>' ? size - 1 : 0;

	if (!header->fortran_order && !byte_flip) {
		memcpy(to, from, count * size);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		size_t place = header->fortran_order ? fortran_index(&header->tensor, i) : i;

		for (size_t byte = 0; byte < size; byte++)
			to[i * size + byte] = from[place * size + (byte ^ byte_flip)];
	}
}

int npy_decode(struct npy_array *array, const uint8_t *data, size_t size,
	       struct neutron_error *error)
{
	struct header header = { 0 };
	int start = read_header(&header, data, size, error);
	int ret = start < 0 ? start : check_size(&header.tensor, size - start, error);

	if (ret)
		return ret;

	array->tensor = header.tensor;
	array->elements = malloc(size - start + 1);
	if (!array->elements)
		return out_of_memory(error);
	copy_elements(array->elements, data + start, &header);
	return 0;
}

static size_t format_header(char *header, size_t size, const struct neutron_tensor *tensor,
			    const char *code)
{
	size_t length = V1_PREAMBLE_BYTES, padded;

	length += snprintf(header + length, size - length,
			   "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
			   neutron_type_size(tensor->type) == 1 ? '|' : '<', code);
	for (uint32_t i = 0; i < tensor->rank; i++)
		length += snprintf(header + length, size - length, "%s%d", i ? ", " : "",
				   tensor->shape[i]);
	length += snprintf(header + length, size - length, "%s), }", tensor->rank == 1 ? "," : "");

	padded = align_up(length + 1, HEADER_ALIGNMENT);
	memset(header + length, ' ', padded - length);
	header[padded - 1] = '\n';
	snprintf(header, size, MAGIC "\1");
	header[8] = (char)(padded - V1_PREAMBLE_BYTES);
	header[9] = 0;
	return padded;
}

int npy_encode(const struct neutron_tensor *tensor, const void *elements, void **file, size_t *size,
	       struct neutron_error *error)
{
	char header[4 * HEADER_ALIGNMENT];
	size_t length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i].type == tensor->type)
			length = format_header(header, sizeof(header), tensor, types[i].code);
	if (!length)
		return failure(error, -ENOTSUP, "a tensor of type %s cannot be saved as .npy",
			       neutron_type_name(tensor->type));

	*size = length + tensor_bytes(tensor);
	*file = malloc(*size);
	if (!*file)
		return out_of_memory(error);
	memcpy(mempcpy(*file, header, length), elements, *size - length);
	return 0;
}
