// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "ir/pte/values.h"

#define MAX_MEMORY_OFFSET ((uint64_t)1 << 48)

/* By the schema's ScalarType. A type that the IR lacks still has a size to plan memory by. */
static const struct {
	uint8_t size;
	enum neutron_type type;
} scalar_types[] = {
	[0] = { 1, NEUTRON_TYPE_UINT8 },    [1] = { 1, NEUTRON_TYPE_INT8 },
	[2] = { 2, NEUTRON_TYPE_INT16 },    [3] = { 4, NEUTRON_TYPE_INT32 },
	[4] = { 8, NEUTRON_TYPE_INT64 },    [5] = { 2, NEUTRON_TYPE_FLOAT16 },
	[6] = { 4, NEUTRON_TYPE_FLOAT32 },  [7] = { 8, NEUTRON_TYPE_FLOAT64 },
	[11] = { 1, NEUTRON_TYPE_BOOL },    [12] = { 1, NEUTRON_TYPE_UNKNOWN },
	[13] = { 1, NEUTRON_TYPE_UNKNOWN }, [14] = { 4, NEUTRON_TYPE_UNKNOWN },
	[15] = { 2, NEUTRON_TYPE_UNKNOWN }, [16] = { 1, NEUTRON_TYPE_UNKNOWN },
	[17] = { 1, NEUTRON_TYPE_UNKNOWN }, [22] = { 2, NEUTRON_TYPE_UNKNOWN },
	[23] = { 1, NEUTRON_TYPE_UNKNOWN }, [24] = { 1, NEUTRON_TYPE_UNKNOWN },
	[25] = { 1, NEUTRON_TYPE_UNKNOWN }, [26] = { 1, NEUTRON_TYPE_UNKNOWN },
	[27] = { 2, NEUTRON_TYPE_UINT16 },  [28] = { 4, NEUTRON_TYPE_UNKNOWN },
	[29] = { 8, NEUTRON_TYPE_UNKNOWN },
};

static uint8_t scalar_code(const struct pte_tensor *tensor)
{
	return fb_u8(tensor->table, PTE_TENSOR_SCALAR_TYPE, 0);
}

static size_t element_size(const struct pte_tensor *tensor)
{
	uint8_t code = scalar_code(tensor);

	return code < ARRAY_SIZE(scalar_types) ? scalar_types[code].size : 0;
}

uint64_t values_tensor_bytes(const struct pte_tensor *tensor)
{
	uint64_t bytes = element_size(tensor);

	for (uint32_t i = 0; i < tensor->shape.rank; i++)
		bytes = MIN(bytes * (uint32_t)tensor->shape.sizes[i], UINT32_MAX);
	return bytes;
}

static struct fb_table extra_info(const struct pte_tensor *tensor)
{
	return fb_table(tensor->table, PTE_TENSOR_EXTRA_TENSOR_INFO);
}

static bool is_external(const struct pte_tensor *tensor)
{
	return fb_u8(extra_info(tensor), PTE_EXTRA_LOCATION, 0);
}

bool values_is_constant(const struct pte_tensor *tensor)
{
	return tensor->data_buffer_index && !tensor->planned && !is_external(tensor);
}

bool values_is_declared_state(const struct flow_tensor *tensor)
{
	const struct pte_tensor *stored = &tensor->stored;

	return stored->planned &&
	       (stored->data_buffer_index || *fb_string(extra_info(stored), PTE_EXTRA_NAME));
}

int values_constant_data(const struct pte_program *program, uint32_t buffer, uint64_t bytes,
			 const uint8_t **data, struct neutron_error *error)
{
	struct fb_table segment = fb_table(program->root, PTE_PROGRAM_CONSTANT_SEGMENT);
	struct fb_vector offsets = fb_vector(segment, PTE_SUBSEGMENT_OFFSETS, sizeof(uint64_t));
	struct fb_vector buffers =
		fb_vector(program->root, PTE_PROGRAM_CONSTANT_BUFFER, FB_OFFSET_SIZE);
	struct neutron_blob blob;
	uint64_t offset = 0;

	if (buffer >= (offsets.count ? offsets.count : buffers.count))
		return failure(error, -EBADMSG, "constant buffer %u does not exist", buffer);
	if (offsets.count) {
		int ret = pte_segment(program, fb_u32(segment, PTE_SUBSEGMENT_INDEX, 0), &blob,
				      error);

		if (ret)
			return ret;
		offset = (uint64_t)fb_i64_at(offsets, buffer);
	} else {
		blob = fb_bytes(fb_table_at(buffers, buffer), PTE_CONTENT);
	}
	if (offset > blob.size || bytes > blob.size - offset)
		return failure(error, -EBADMSG, "constant buffer %u is shorter than its tensor",
			       buffer);
	*data = bytes ? blob.data + offset : program->file.data;
	return 0;
}

struct fb_vector values_list_items(struct pte_value value)
{
	if (value.type == PTE_VALUE_INT_LIST)
		return fb_vector(value.table, PTE_CONTENT, sizeof(int64_t));
	if (value.type == PTE_VALUE_TENSOR_LIST || value.type == PTE_VALUE_OPTIONAL_TENSOR_LIST)
		return fb_vector(value.table, PTE_CONTENT, sizeof(int32_t));
	return (struct fb_vector){ 0 };
}

int64_t values_list_item(struct fb_vector items, uint32_t index)
{
	if (items.element_size == sizeof(int64_t))
		return fb_i64_at(items, index);
	return fb_i32_at(items, index);
}

static enum dim_order classify_order(const struct pte_tensor *tensor)
{
	static const uint8_t contiguous[] = { 0, 1, 2, 3, 4, 5, 6, 7 }, last[] = { 0, 2, 3, 1 };

	if (!memcmp(tensor->dim_order, contiguous, tensor->shape.rank))
		return DIM_ORDER_CONTIGUOUS;
	if (tensor->shape.rank == 4 && !memcmp(tensor->dim_order, last, sizeof(last)))
		return DIM_ORDER_CHANNELS_LAST;
	return DIM_ORDER_OTHER;
}

struct strided strided_contiguous(const struct ir_tensor *tensor)
{
	struct op_tensor dense = { .rank = tensor->rank };

	memcpy(dense.shape, tensor->shape, sizeof(dense.shape));
	return strided_dense(&dense);
}

struct strided flow_layout(const struct dataflow *flow, int32_t tensor)
{
	struct strided layout = strided_contiguous(&flow->graph->tensors[tensor]);
	const uint8_t *order = flow->tensors[tensor].stored.dim_order;
	size_t stride = 1;

	for (uint32_t i = layout.rank; i--;) {
		layout.strides[order[i]] = stride;
		stride *= layout.shape[order[i]];
	}
	return layout;
}

static const char *tensor_reason(const struct pte_tensor *tensor)
{
	if (is_external(tensor))
		return "keeps its weights in a separate file (.ptd); export it without external constants";
	if (tensor->dynamic)
		return "has dynamic shapes; export it with static ones";
	if (!element_size(tensor))
		return "has a tensor whose type is newer than this program";
	return NULL;
}

static int check_allocation(const struct dataflow *flow, const struct flow_tensor *tensor,
			    struct neutron_error *error)
{
	struct fb_vector arenas =
		fb_vector(flow->method->table, PTE_PLAN_NON_CONST_BUFFER_SIZES, sizeof(int64_t));
	const struct pte_tensor *stored = &tensor->stored;

	if (!stored->memory_id || stored->memory_id >= arenas.count ||
	    stored->memory_offset > MAX_MEMORY_OFFSET ||
	    (int64_t)(stored->memory_offset + tensor->bytes) > fb_i64_at(arenas, stored->memory_id))
		return failure(error, -EBADMSG, "value %u lies outside the method's planned memory",
			       tensor->value);
	return 0;
}

static int read_tensor(struct dataflow *flow, uint32_t value, struct neutron_error *error)
{
	struct flow_tensor *tensor = &flow->tensors[flow->graph->tensor_count];
	struct pte_tensor *stored = &tensor->stored;
	struct ir_tensor described = { .type = NEUTRON_TYPE_UNKNOWN };
	const uint8_t *data = NULL;
	int ret = pte_tensor(flow->method, value, stored, error);

	if (ret)
		return ret;
	tensor->value = value;
	tensor->bytes = values_tensor_bytes(stored);
	tensor->order = classify_order(stored);
	tensor->storage = tensor->producer = tensor->first_dequantize = IR_NONE;
	if (!flow->reason)
		flow->reason = tensor_reason(stored);
	if (values_is_constant(stored))
		ret = values_constant_data(flow->program, stored->data_buffer_index, tensor->bytes,
					   &data, error);
	else if (stored->planned)
		ret = check_allocation(flow, tensor, error);
	if (ret)
		return ret;

	if (element_size(stored))
		described.type = scalar_types[scalar_code(stored)].type;
	described.name = ir_printf(flow->graph, "value%u", value);
	if (!described.name)
		return out_of_memory(error);
	described.rank = stored->shape.rank;
	memcpy(described.shape, stored->shape.sizes, described.rank * sizeof(described.shape[0]));
	described.data = data;
	described.channels_last = tensor->order == DIM_ORDER_CHANNELS_LAST;
	ret = ir_add_tensor(flow->graph, &described, error);
	flow->tensor_of_value[value] = ret;
	return MIN(ret, 0);
}

int values_read_tensors(struct dataflow *flow, struct neutron_error *error)
{
	uint32_t values = flow->method->values.count, tensors = 0;

	for (uint32_t i = 0; i < values; i++)
		tensors += pte_value(flow->method, i).type == PTE_VALUE_TENSOR;
	flow->tensors = ir_alloc(flow->graph, tensors + 1, sizeof(*flow->tensors));
	flow->tensor_of_value = ir_alloc(flow->graph, values + 1, sizeof(int32_t));
	if (!flow->tensors || !flow->tensor_of_value)
		return out_of_memory(error);

	for (uint32_t i = 0; i < values; i++) {
		int ret = 0;

		flow->tensor_of_value[i] = IR_NONE;
		if (pte_value(flow->method, i).type == PTE_VALUE_TENSOR)
			ret = read_tensor(flow, i, error);
		if (ret)
			return ret;
	}
	return fb_check(&flow->program->reader, error);
}

struct extent {
	uint64_t memory_id, start, end;
	uint32_t tensor;
};

static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	if (a->memory_id != b->memory_id)
		return a->memory_id < b->memory_id ? -1 : 1;
	return (a->start > b->start) - (a->start < b->start);
}

static void assign_places(const struct extent *sorted, size_t count, struct place *places,
			  struct place **place_of)
{
	uint64_t reach = 0; /* of the tensors at lower addresses */
	size_t end;

	for (size_t first = 0; first < count; first = end) {
		struct place *place = &places[first];
		uint64_t own_reach = 0;

		if (first && sorted[first].memory_id != sorted[first - 1].memory_id)
			reach = 0;
		for (end = first; end < count && !compare_extents(&sorted[first], &sorted[end]);
		     end++) {
			own_reach = MAX(own_reach, sorted[end].end);
			place_of[sorted[end].tensor] = place;
		}
		place->tensor_count = end - first;
		place->occupant = IR_NONE;
		place->overlapped = reach > sorted[first].start ||
				    (end < count && sorted[end].start < own_reach &&
				     sorted[end].memory_id == sorted[first].memory_id);
		reach = MAX(reach, own_reach);
	}
}

struct place **values_find_places(const struct dataflow *flow)
{
	uint32_t tensors = flow->graph->tensor_count, count = 0;
	struct place **place_of = ir_alloc(flow->graph, tensors + 1, sizeof(struct place *));
	struct place *places = ir_alloc(flow->graph, tensors + 1, sizeof(*places));
	struct extent *extents = ir_alloc(flow->graph, tensors + 1, sizeof(*extents));

	if (!place_of || !places || !extents)
		return NULL;
	for (uint32_t i = 0; i < tensors; i++) {
		const struct pte_tensor *stored = &flow->tensors[i].stored;

		if (stored->planned && flow->tensors[i].bytes)
			extents[count++] = (struct extent){
				.memory_id = stored->memory_id,
				.start = stored->memory_offset,
				.end = stored->memory_offset + flow->tensors[i].bytes,
				.tensor = i,
			};
	}
	qsort(extents, count, sizeof(*extents), compare_extents);
	assign_places(extents, count, places, place_of);
	return place_of;
}
