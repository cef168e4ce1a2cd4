// SPDX-License-Identifier: MIT
/* Recognising operators that change nothing, which are not worth a job of their own. */
#include <math.h>

#include "compiler/pte/operators.h"

bool no_op_always(struct site site)
{
	return true;
}

bool no_op_if_same_shape(struct site site)
{
	return same_shape(site_input(site, 0), site_output(site));
}

static bool is_filled_with(struct site site, uint32_t operand, float value)
{
	const struct dataflow *flow = site.call.flow;
	int32_t dequantize = find_dequantize(flow, site.operands[operand]);
	const struct ir_tensor *constant;
	struct affine affine;

	if (dequantize == IR_NONE || !call_affine((struct call){ flow, dequantize }, &affine))
		return false;
	constant = flow_input(flow, dequantize, 0);
	if (!constant->data)
		return false;
	for (size_t i = 0, count = ir_tensor_elements(constant); i < count; i++)
		if (fabs((constant_element(constant, i) - affine.zero_point) * affine.scale -
			 value) > 1e-6 * value)
			return false;
	return true;
}

static bool has_identity_at(struct site site, uint32_t operand, float identity)
{
	return same_shape(site_input(site, 1 - operand), site_output(site)) &&
	       is_filled_with(site, operand, identity);
}

bool no_op_sum(struct site site)
{
	return has_identity_at(site, 1, 0) || (site.id == ATEN_ADD && has_identity_at(site, 0, 0));
}

bool no_op_product(struct site site)
{
	return has_identity_at(site, 1, 1) || has_identity_at(site, 0, 1);
}

bool no_op_clamp(struct site site)
{
	const struct dataflow *flow = site.call.flow;
	int32_t dequantize = find_dequantize(flow, site.operands[0]);
	struct affine input;
	float low, high;

	if (dequantize == IR_NONE)
		return false;
	input = call_signed_affine((struct call){ flow, dequantize });
	call_bounds(site.call, &low, &high);
	return nearbyintf(low / input.scale) <= (float)(input.min - input.zero_point) &&
	       nearbyintf(high / input.scale) >= (float)(input.max - input.zero_point);
}

bool no_op_pad(struct site site)
{
	int32_t items[ATEN_MAX_LIST];

	for (uint32_t i = call_ints(site.call, 1, items); i--;)
		if (items[i])
			return false;
	return true;
}

bool no_op_permute(struct site site)
{
	const struct ir_tensor *input = site_input(site, 0);
	int32_t permutation[IR_MAX_RANK];

	call_permutation(site.call, permutation);
	for (int32_t axis = 0; axis < (int32_t)input->rank; axis++)
		if (permutation[axis] != axis &&
		    (input->shape[axis] != 1 || input->shape[permutation[axis]] != 1))
			return false;
	return true;
}

bool no_op_pool(struct site site)
{
	struct aten_window window;

	call_window(site.call, &window);
	return window.size[0] == 1 && window.size[1] == 1 && no_op_if_same_shape(site) &&
	       (site.id != ATEN_AVG_POOL || call_int(site.call, AVG_POOL_DIVISOR, 1) == 1);
}
