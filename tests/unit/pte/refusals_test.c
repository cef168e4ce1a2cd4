// SPDX-License-Identifier: MIT
/* Programs that no exporter writes: each is refused with its cause. */
#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "fixture.h"
#include "format/limits.h"

#define CONTRADICTION "contradict each other"
#define IMAGE "[1,8,4,4]"
#define USUAL CLUSTER(IMAGE, "0.03", "b = abs a", "0.03")

static void assert_program_refused(struct synthetic *program, const struct pte_compile_options *pte,
				   int code, const char *cause)
{
	struct fixture fixture;

	assert_refused(fixture_compile_methods(&fixture, program, pte), code, &fixture.error,
		       cause);
	assert_null(fixture.result.data);
	fixture_close(&fixture);
	memset(program, 0, sizeof(*program));
}

/* The usual method is added to whatever @program has already. */
static void assert_usual_refused(struct synthetic *program, int code, const char *cause)
{
	listing_add_method(program, "forward", USUAL);
	assert_program_refused(program, NULL, code, cause);
}

static void test_what_cannot_be_lowered_stays_on_the_host(void **state)
{
	static const struct {
		const char *cause, *listing;
	} cases[] = {
		{ CONTRADICTION,
		  CLUSTER(IMAGE, "0.03", "c[1,8,4,5] = clone a none; b = abs c", "0.03") },
		{ CONTRADICTION,
		  CLUSTER(IMAGE, "0.03", "c[1,100] = view_copy a [1,100]; b = abs c", "0.03") },
		{ CONTRADICTION, CLUSTER(IMAGE, "0.03", "b = hardtanh a nan 1.0", "0.03") },
		{ CONTRADICTION, CLUSTER(IMAGE, "0.03", "b = _softmax a 4 0", "0.00390625 -128") },
		{ CONTRADICTION, CLUSTER(IMAGE, "0.03", "b[1,16,4,4] = cat (a,a) 7", "0.03") },
		{ CONTRADICTION,
		  CLUSTER("[2,4,4]", "0.03", "w:i8[4,4] = const 1; v = dq w 0.01; b = mm a v",
			  "0.03") },
		{ "must keep the channels",
		  CLUSTER("[2,8]", "0.03",
			  "w:i8[4,4] = const 1; s[4] = const 0.1,0.2; "
			  "v = quantized_decomposed::dequantize_per_channel w s none 0; "
			  "u[8,2] = view_copy v [8,2]; b[2,2] = mm a u",
			  "0.03") },
		{ "window is too large",
		  CLUSTER("[1,1024,200,200]", "0.03",
			  "b[1,1024,1,1] = avg_pool2d a [200,200] [1,1] [0,0] 0 1 none", "0.001") },
		{ "would change nothing",
		  CLUSTER(IMAGE, "0.03", "b = avg_pool2d a [1,1] [1,1] [0,0] 0 1 none", "0.03") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fixture fixture;

		assert_refused(fixture_compile_listing(&fixture, cases[i].listing, NULL), -ENOEXEC,
			       &fixture.error, cases[i].cause);
		fixture_close(&fixture);
	}
}

static void test_a_damaged_program_is_refused(void **state)
{
	const struct synthetic_tensor lost = { .type = SYNTHETIC_INT8, .buffer = 7 };
	struct builder_fields allocation = { 0 }, scratch = { 0 }, call = { 0 };
	struct synthetic program = { 0 };
	int32_t list;

	fields_set(&program.root, PTE_PROGRAM_VERSION, 4, 1);
	assert_usual_refused(&program, -ENOTSUP, "unknown .pte program version 1");
	assert_program_refused(&program, NULL, -EBADMSG, "it has no method");
	synthetic_describe(&program, lost);
	assert_usual_refused(&program, -EBADMSG, "constant buffer 7 does not exist");

	list = synthetic_list(&program, PTE_VALUE_TENSOR_LIST,
			      builder_vector(&program.builder, VALUES(999), sizeof(int32_t)));
	synthetic_kernel(&program, "aten::cat", "out", synthetic_tensor(&program, SYNTHETIC_FLOAT),
			 &list, 1);
	assert_usual_refused(&program, -EBADMSG, "a list names value 999");

	fields_set(&allocation, PTE_ALLOCATION_MEMORY_ID, 4, 3);
	fields_set_ref(&scratch, PTE_SCRATCH_ALLOCATION,
		       builder_table(&program.builder, &allocation));
	fields_set_ref(&call, PTE_CALL_SCRATCH, synthetic_repeat(&program, &scratch, 1));
	synthetic_instruction(&program, PTE_DELEGATE_CALL, &call);
	assert_usual_refused(&program, -EBADMSG, "scratch lies outside the planned memory");
}

static void test_what_we_cannot_rewrite_is_refused(void **state)
{
	const struct builder_fields empty = { 0 };
	struct builder_fields processed = { 0 };
	struct synthetic program = { .calls_backend = true };

	fields_set(&processed, PTE_PROCESSED_LOCATION, 1, 2);
	fields_set_ref(&program.delegate, PTE_DELEGATE_PROCESSED,
		       builder_table(&program.builder, &processed));
	assert_usual_refused(&program, -ENOTSUP, "unknown data location 2");
	synthetic_instruction(&program, PTE_FREE_CALL, &empty);
	assert_usual_refused(&program, -ENOTSUP, "has dynamic shapes");
	fields_set_ref(&program.plan, PTE_PLAN_CHAINS, synthetic_repeat(&program, &empty, 2));
	assert_usual_refused(&program, -ENOTSUP, "exactly one chain");
	listing_add_method(&program, "forward", "n:new[4]; " USUAL);
	assert_program_refused(&program, NULL, -ENOTSUP, "whose type is newer");
	listing_add_method(&program, "other", "n:new[4] = const 1");
	assert_usual_refused(&program, -ENOTSUP, "\"other\" has a constant of an unknown type");
}

static void test_counts_past_the_limits_are_refused(void **state)
{
	const struct builder_fields empty = { 0 };
	struct synthetic program = { 0 };
	int32_t input, x;

	program.calls_backend = true;
	fields_set_ref(&program.delegate, PTE_DELEGATE_COMPILE_SPECS,
		       synthetic_repeat(&program, &empty, LIMIT_COMPILE_SPECS + 1));
	assert_usual_refused(&program, -E2BIG, "compile specs");
	fields_set_ref(&program.plan, PTE_PLAN_DELEGATES,
		       synthetic_repeat(&program, &empty, LIMIT_GRAPHS + 1));
	assert_usual_refused(&program, -E2BIG, "delegates");

	x = input = synthetic_tensor(&program, SYNTHETIC_INT8);
	for (int i = 0; i <= LIMIT_GRAPHS; i++) {
		x = synthetic_abs(&program, x);
		x = synthetic_kernel(&program, "custom::opaque", "out",
				     synthetic_tensor(&program, SYNTHETIC_INT8), &x, 1);
	}
	synthetic_end_method(&program, "forward", &input, 1, &x, 1);
	assert_program_refused(&program, NULL, -E2BIG, "over 4096 partitions");
}

static void test_a_shared_list_counts_at_each_use(void **state)
{
	static const int32_t first_value[1 << 16];
	struct synthetic p = { 0 };
	int32_t x = synthetic_tensor(&p, SYNTHETIC_FLOAT), list;
	struct neutron_model *model;
	struct neutron_error error;
	size_t size;
	void *file;

	list = synthetic_list(&p, PTE_VALUE_TENSOR_LIST,
			      builder_vector(&p.builder, first_value, ARRAY_SIZE(first_value),
					     sizeof(*first_value)));
	for (size_t i = 0; i <= LIMIT_OPERANDS / ARRAY_SIZE(first_value); i++)
		synthetic_unary(&p, "aten::cat", list);
	file = synthetic_finish(&p, &x, 1, &x, 1, &size);
	assert_refused(neutron_model_from_memory(file, size, NULL, &model, &error), -E2BIG, &error,
		       "or more operands");
	free(file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_what_cannot_be_lowered_stays_on_the_host),
		cmocka_unit_test(test_a_damaged_program_is_refused),
		cmocka_unit_test(test_what_we_cannot_rewrite_is_refused),
		cmocka_unit_test(test_counts_past_the_limits_are_refused),
		cmocka_unit_test(test_a_shared_list_counts_at_each_use),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
