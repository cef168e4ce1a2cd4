// SPDX-License-Identifier: MIT
/*
 * Programs that are well-formed FlatBuffers, but whose numbers contradict each other. Changing
 * random bytes, as the fuzzer does, seldom gets that far.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "fixture.h"
#include "support/random.h"

#ifndef MUTANTS
#define MUTANTS 24 /* of each program */
#endif

static unsigned int compiled, refused;

static void overwrite(const void *field, int64_t number, size_t size)
{
	if (field)
		memcpy((void *)field, &number, size);
}

static void overwrite_item(struct fb_vector vector, int64_t number, uint64_t *seed)
{
	if (vector.count)
		overwrite(vector.data + random_next(seed) % vector.count * vector.element_size,
			  number, vector.element_size);
}

static void damage_tensor(struct fb_table tensor, uint64_t *seed)
{
	static const int64_t types[] = { 0, 1, 3, 4, 6, 11, 15 };
	struct fb_vector sizes = fb_vector(tensor, PTE_TENSOR_SIZES, sizeof(int32_t));
	struct fb_vector order = fb_vector(tensor, PTE_TENSOR_DIM_ORDER, 1);

	switch (random_next(seed) % 4) {
	case 0:
		overwrite(fb_field(tensor, PTE_TENSOR_SCALAR_TYPE, 1),
			  types[random_next(seed) % ARRAY_SIZE(types)], 1);
		break;
	case 1:
		if (sizes.count) {
			overwrite(sizes.data - sizeof(uint32_t), sizes.count - 1, sizeof(uint32_t));
			overwrite(order.data - sizeof(uint32_t), sizes.count - 1, sizeof(uint32_t));
		}
		break;
	default:
		overwrite_item(sizes, random_between(seed, 0, 5), seed);
	}
}

static void damage(const struct pte_method *method, uint64_t *seed)
{
	static const int64_t integers[] = {
		0, 1, 2, 3, 5, -1, -2, -7, 1 << 20, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN,
	};
	static const double reals[] = { 0, -1, 1e-38, 1e-9, 3e38, 1e300, INFINITY, NAN };
	int64_t other = (int64_t)(random_next(seed) % method->values.count);
	struct pte_value value = pte_value(method, random_next(seed) % method->values.count);
	const uint8_t *number = NULL;

	if (value.type == PTE_VALUE_INT || value.type == PTE_VALUE_DOUBLE)
		number = fb_field(value.table, PTE_CONTENT, sizeof(int64_t));
	if (value.type == PTE_VALUE_TENSOR)
		damage_tensor(value.table, seed);
	else if (number && value.type == PTE_VALUE_INT)
		overwrite(number, integers[random_next(seed) % ARRAY_SIZE(integers)],
			  sizeof(int64_t));
	else if (number)
		memcpy((void *)number, &reals[random_next(seed) % ARRAY_SIZE(reals)],
		       sizeof(double));
	else if (method->instruction_count)
		overwrite_item(
			method->instructions[random_next(seed) % method->instruction_count].args,
			other, seed);
}

static void run_if_it_can(const void *data, size_t size)
{
	struct neutron_error error;
	struct model_runner runner;
	int ret = 0;

	if (!model_runner_open_host(&runner, data, size, &error))
		ret = model_runner_run(&runner, &error);
	/* An index is known to be outside its tensor only when it has been computed. */
	assert_ok(ret == -EDOM ? 0 : ret, &error);
	model_runner_close(&runner);
}

static void compile_mutant(const void *data, size_t size, uint64_t *seed)
{
	struct pte_compile_options pte = {
		.allow_no_op_partitions = true,
		.fuse_quantization = random_next(seed) % 2,
		.report_only = random_next(seed) % 4 == 0,
	};
	struct compile_options options = { .target = pte.report_only ? "imx95" : NULL,
					   .pte = &pte };
	struct neutron_error error = { "" };
	struct compile_result result;
	struct neutron_model *model;

	if (compile_model(data, size, &options, &result, &error)) {
		/* What was accepted cluster by cluster must not fail as a partition. */
		if (!*error.message || strstr(error.message, "partition tag"))
			fail_msg("\"%s\"", error.message);
		refused++;
	} else if (!pte.report_only) {
		assert_ok(neutron_model_from_memory(result.data, result.size, NULL, &model, &error),
			  &error);
		neutron_model_free(model);
		compiled++;
	}
	compile_result_free(&result);
}

static void try_mutants(const char *name)
{
	size_t size;
	void *original = fixture_read(name, "pte", &size), *mutant = malloc(size);
	uint64_t seed = size;

	assert_non_null(mutant);
	for (int i = 0; i < MUTANTS; i++) {
		struct reading reading;

		reading_open(&reading, memcpy(mutant, original, size), size, "forward");
		for (int changes = random_between(&seed, 1, 2); changes--;)
			damage(reading.flow.method, &seed);
		reading_close(&reading);
		run_if_it_can(mutant, size);
		compile_mutant(mutant, size, &seed);
	}
	free(mutant);
	free(original);
}

static void test_contradictions_are_refused_or_harmless(void **state)
{
	fixtures_visit("*", try_mutants);
	assert_true(compiled > 100 && refused > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_contradictions_are_refused_or_harmless),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
