// SPDX-License-Identifier: MIT
#include "ops/fixed_point.h"

#include <math.h>

struct multiplier multiplier_from(double real)
{
	int64_t mantissa;
	int exponent;

	if (!isfinite(real))
		return (struct multiplier){ 0 };

	mantissa = llround(frexp(real, &exponent) * 0x1p31);
	if (mantissa > INT32_MAX) {
		mantissa /= 2;
		exponent++;
	}
	if (exponent < -31)
		return (struct multiplier){ 0 };
	if (exponent > 30)
		return (struct multiplier){ real < 0 ? -INT32_MAX : INT32_MAX, 30 };
	return (struct multiplier){ (int32_t)mantissa, exponent };
}

int32_t range_round(const struct output_range *range, float steps)
{
	float value =
		isnan(steps) ? (float)range->zero_point : roundf(steps) + (float)range->zero_point;

	if (value <= (float)range->min)
		return range->min;
	return value >= (float)range->max ? range->max : (int32_t)value;
}

struct output_range range_between(const struct op_tensor *output, float low, float high)
{
	int32_t lowest = output->type == NEUTRON_TYPE_INT8 ? INT8_MIN : 0;
	const struct output_range whole = { output->zero_point, lowest, lowest + UINT8_MAX };

	return (struct output_range){ output->zero_point, range_round(&whole, low / output->scale),
				      range_round(&whole, high / output->scale) };
}

struct output_range range_of(const struct op_tensor *output, enum op_activation activation)
{
	return range_between(output, activation_low(activation), activation_high(activation));
}

int activation_check(uint32_t activation, struct neutron_error *error)
{
	if (activation > OP_ACTIVATION_RELU6)
		return failure(error, -ENOTSUP,
			       "the fused activation must be none, RELU, RELU_N1_TO_1 or RELU6");
	return 0;
}

float activation_low(enum op_activation activation)
{
	static const float low[] = { -INFINITY, 0, -1, 0 };

	return low[activation];
}

float activation_high(enum op_activation activation)
{
	static const float high[] = { INFINITY, INFINITY, 1, 6 };

	return high[activation];
}
