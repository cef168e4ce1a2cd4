// SPDX-License-Identifier: MIT
#include "format/stated_scales.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

#define NAME_SIZE 32

static const struct pte_method *find_method(const struct pte_program *program, const char *name)
{
	for (uint32_t i = 0; i < program->method_count; i++)
		if (!strcmp(program->methods[i].name, name))
			return &program->methods[i];
	return NULL;
}

const struct pte_method *stated_scales_subject(const struct pte_program *program)
{
	return find_method(program, "forward");
}

/* Whether @method does nothing but return a value of @type. */
static bool read_constant(const struct pte_method *method, enum pte_value_type type,
			  struct pte_value *value)
{
	if (!method || method->instruction_count || method->outputs.count != 1)
		return false;
	*value = pte_value(method, fb_i32_at(method->outputs, 0));
	return value->type == type;
}

static void read_pair(const struct pte_method *scale_method, const struct pte_method *zero_method,
		      struct stated_scale *stated)
{
	struct pte_value scale_value, zero_value;
	int64_t zero_point;
	double scale;

	if (!read_constant(scale_method, PTE_VALUE_DOUBLE, &scale_value) ||
	    !read_constant(zero_method, PTE_VALUE_INT, &zero_value))
		return;
	scale = fb_f64(scale_value.table, PTE_CONTENT, 0);
	zero_point = fb_i64(zero_value.table, PTE_CONTENT, 0);
	if (scale >= FLT_MIN && scale <= FLT_MAX && zero_point >= INT8_MIN &&
	    zero_point <= UINT8_MAX)
		*stated = (struct stated_scale){ (float)scale, (int32_t)zero_point };
}

static void read_side(const struct pte_program *program, const char *side, struct fb_vector ids,
		      struct stated_scale *scales)
{
	size_t length = strlen(side);

	for (uint32_t i = 0; i < program->method_count; i++) {
		const struct pte_method *method = &program->methods[i];
		char zero_name[NAME_SIZE], *suffix;
		unsigned long index;

		if (strncmp(method->name, side, length) != 0)
			continue;
		index = strtoul(method->name + length, &suffix, 10);
		if (suffix == method->name + length || strcmp(suffix, "_scale") != 0 ||
		    index >= ids.count)
			continue;
		snprintf(zero_name, sizeof(zero_name), "%s%lu_zp", side, index);
		read_pair(method, find_method(program, zero_name), &scales[fb_i32_at(ids, index)]);
	}
}

void stated_scales_read(const struct pte_program *program, struct stated_scale *scales)
{
	const struct pte_method *subject = stated_scales_subject(program);

	read_side(program, "input", subject->inputs, scales);
	read_side(program, "output", subject->outputs, scales);
}
