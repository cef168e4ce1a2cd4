// SPDX-License-Identifier: MIT
#include "format/shape.h"

#include "base/util.h"
#include "format/limits.h"

static const struct {
	const char *name;
	size_t size;
} type_table[] = {
	[NEUTRON_TYPE_UNKNOWN] = { "unknown", 0 }, [NEUTRON_TYPE_INT8] = { "int8", 1 },
	[NEUTRON_TYPE_UINT8] = { "uint8", 1 },	   [NEUTRON_TYPE_INT16] = { "int16", 2 },
	[NEUTRON_TYPE_UINT16] = { "uint16", 2 },   [NEUTRON_TYPE_INT32] = { "int32", 4 },
	[NEUTRON_TYPE_INT64] = { "int64", 8 },	   [NEUTRON_TYPE_FLOAT16] = { "float16", 2 },
	[NEUTRON_TYPE_FLOAT32] = { "float32", 4 }, [NEUTRON_TYPE_FLOAT64] = { "float64", 8 },
	[NEUTRON_TYPE_BOOL] = { "bool", 1 },
};

const char *neutron_type_name(enum neutron_type type)
{
	return type_table[(size_t)type < ARRAY_SIZE(type_table) ? type : NEUTRON_TYPE_UNKNOWN].name;
}

size_t neutron_type_size(enum neutron_type type)
{
	return (size_t)type < ARRAY_SIZE(type_table) ? type_table[type].size : 0;
}

enum neutron_type type_from_code(const enum neutron_type *types, size_t count, int64_t code)
{
	return (uint64_t)code < count ? types[code] : NEUTRON_TYPE_UNKNOWN;
}

int shape_read(struct fb_vector sizes, enum neutron_type type, struct shape *shape, size_t *bytes,
	       struct neutron_error *error)
{
	/* Counting an empty dimension as 1 bounds every partial product too. */
	uint64_t product = MAX(neutron_type_size(type), 1);
	bool empty = !neutron_type_size(type);
	int ret = limit_check(sizes.count, NEUTRON_MAX_RANK, "dimensions in a tensor", error);

	if (ret)
		return ret;

	*shape = (struct shape){ .rank = sizes.count };
	for (uint32_t i = 0; i < sizes.count; i++) {
		int32_t size = fb_i32_at(sizes, i);

		if (size < 0)
			return failure(
				error, -EBADMSG,
				"dimension %u has size %d; export the model with static shapes", i,
				size);
		shape->sizes[i] = size;
		empty |= !size;
		product *= MAX(size, 1);
		ret = limit_check(product, LIMIT_TENSOR_BYTES, "or more bytes in a tensor", error);
		if (ret)
			return ret;
	}
	*bytes = empty ? 0 : product;
	return 0;
}
