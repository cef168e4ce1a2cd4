// SPDX-License-Identifier: MIT
#include <math.h>

#include <neutron/results.h>

#include "base/util.h"
#include "frame/shape.h"
#include "frame/values.h"

bool neutron_tensor_is_scores(const struct neutron_tensor *tensor)
{
	size_t elements = shape_elements(tensor);

	for (uint32_t i = 0; elements > 1 && i < tensor->rank; i++)
		if ((size_t)tensor->shape[i] == elements)
			return true;
	return false;
}

static bool outranks(double score, double other)
{
	return score > other || (isnan(other) && !isnan(score));
}

size_t neutron_best_classes(const struct neutron_tensor *tensor, const void *data,
			    struct neutron_class *classes, size_t count)
{
	struct values values = values_of(tensor);
	size_t elements = shape_elements(tensor);

	for (size_t i = 0; i < elements; i++) {
		double score = value_at(&values, data, i);
		size_t place = MIN(i, count);

		for (; place && outranks(score, classes[place - 1].score); place--)
			if (place < count)
				classes[place] = classes[place - 1];
		if (place < count)
			classes[place] = (struct neutron_class){ i, score };
	}
	return MIN(elements, count);
}
