// SPDX-License-Identifier: MIT
/* Programs that call a Neutron graph already, in ways that our compiler does not write. */
#include <errno.h>
#include <stdlib.h>

#include "fixture.h"
#include "support/sim_fixture.h"

static struct neutron_error error;

/* The method's one delegate becomes a graph with an input and an output of @bytes each. */
static void use_neutron_delegate(struct synthetic *program, uint32_t bytes)
{
	struct builder *builder = &program->builder;
	struct sample payload = ADDER(.elements = bytes);
	struct builder_fields data = { 0 };

	fields_set_ref(&data, PTE_CONTENT, builder_bytes(builder, payload.data, payload.size, 16));
	fields_set_ref(&program->root, PTE_PROGRAM_BACKEND_DELEGATE_DATA,
		       synthetic_repeat(program, &data, 1));
	fields_set_ref(&program->delegate, PTE_DELEGATE_ID,
		       builder_text(builder, PTE_NEUTRON_BACKEND));
	free(payload.data);
}

static struct sample finish(struct synthetic *program)
{
	struct sample file;

	file.data = synthetic_file(program, &file.size);
	return file;
}

static void test_only_bytes_are_quantised(void **state)
{
	const struct neutron_quantization unit = { 1, 0, -128, 127, 0 };
	const uint8_t pixels[8] = { 0 };
	const struct neutron_image image = { pixels, 2, 1, 1, 2, { 0 }, { 1 } };
	struct synthetic program = { 0 };
	struct sim_fixture rig;

	use_neutron_delegate(&program, sizeof(pixels));
	listing_add_method(&program, "forward", "x:i32[2]; y:i32 = delegate x");
	rig = sim_fixture_create("sim", finish(&program), SESSION());
	assert_refused(neutron_job_set_image(rig.job, 0, &image, &unit, &error), -EINVAL, &error,
		       "it is int32, and only 8-bit");
	sim_fixture_destroy(&rig);
}

static void test_the_host_does_not_run_a_graph_that_overwrites_its_input(void **state)
{
	struct synthetic program = { 0 };
	int32_t x = synthetic_tensor(&program, SYNTHETIC_INT8);
	struct sample file;

	use_neutron_delegate(&program, SYNTHETIC_ELEMENTS);
	synthetic_delegate(&program, 0, VALUES(x, x));
	synthetic_end_method(&program, "forward", &x, 1, &x, 1);
	file = finish(&program);
	assert_refused(model_runner_check(file.data, file.size, NULL, &error), -ENOTSUP, &error,
		       "mutable buffers");
	free(file.data);
}

static void add_constant_method(struct synthetic *program, const char *name, int32_t value)
{
	synthetic_end_method(program, name, NULL, 0, &value, 1);
}

static float stated_input_scale(bool zero_point_is_real)
{
	struct synthetic p = { 0 };
	struct sim_fixture rig;
	float scale;

	use_neutron_delegate(&p, 8);
	listing_add_method(&p, "forward", "x:i8[8]; y:i8 = delegate x");
	add_constant_method(&p, "input0_scale", synthetic_real(&p, 0.5));
	add_constant_method(&p, "input0_zp",
			    zero_point_is_real ? synthetic_real(&p, 0) : synthetic_int(&p, 0));
	rig = sim_fixture_create("sim", finish(&p), SESSION());
	scale = rig.graph->inputs[0]->scale;
	sim_fixture_destroy(&rig);
	return scale;
}

static void test_a_stated_scale_needs_an_integer_zero_point(void **state)
{
	assert_true(stated_input_scale(false) == 0.5f);
	assert_true(stated_input_scale(true) == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_only_bytes_are_quantised),
		cmocka_unit_test(test_the_host_does_not_run_a_graph_that_overwrites_its_input),
		cmocka_unit_test(test_a_stated_scale_needs_an_integer_zero_point),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
