// SPDX-License-Identifier: MIT
#include <errno.h>

#include "base/util.h"
#include "format/tensor_array.h"
#include "support/test.h"

#define NXP_BUILD 0xd5d7918e

static struct neutron_error error;

/* Two inputs and three outputs. An entry is the group's initial, or 'I' and 'O' plus the index. */
static void assert_array(const char *text, struct microcode microcode, const char *expected,
			 uint32_t entry_bytes, uint32_t tensor_count)
{
	uint8_t entries[16 * TENSOR_ARRAY_MAX_ENTRY_BYTES], wanted[sizeof(entries)];
	struct tensor_order order = { 0 };
	struct tensor_array array;

	microcode.input_count = 2;
	microcode.output_count = 3;
	if (text)
		assert_ok(tensor_order_parse(text, &order, &error), &error);
	array = tensor_array_describe(&order, &microcode);
	assert_int_equal(array.tensor_count, tensor_count);

	memset(entries, 0xee, sizeof(entries));
	for (enum tensor_group group = 0; group < TENSOR_GROUP_COUNT; group++) {
		for (uint32_t i = 0; i < tensor_group_count(&microcode, group); i++) {
			const char mark = (char)("IOwspdk"[group] + i);

			tensor_array_set(&array, entries, group, i, mark);
			assert_int_equal(tensor_array_get(&array, entries, group, i),
					 strchr(expected, mark) ? mark : -1);
		}
	}
	memset(wanted, 0xee, sizeof(wanted));
	memset(wanted, 0, strlen(expected) * entry_bytes);
	for (size_t i = 0; expected[i]; i++)
		wanted[i * entry_bytes] = expected[i];
	assert_memory_equal(entries, wanted, sizeof(wanted));
}

static void silicon_gets_the_order_of_its_microcode(void **state)
{
	struct microcode microcode = { .build_hash = NXP_BUILD };

	assert_array(NULL, microcode, "IJwOPQks", 4, 8);
	assert_array(TENSOR_ORDER_SILICON, microcode, "IJwOPQks", 4, 8);
	microcode.debug_bytes = 16;
	assert_array(NULL, microcode, "IJwOPQksd", 4, 9);
	microcode.profile_bytes = 16;
	assert_array(NULL, microcode, "IJwOPQkspd", 4, 10);
}

static void virt_keeps_the_released_order(void **state)
{
	const struct microcode microcode = { .build_hash = MICROCODE_VIRT_MARKER };

	assert_array(NULL, microcode, "IJOPQwspdk", 4, 10);
	assert_array(TENSOR_ORDER_VIRT, microcode, "IJOPQwspdk", 4, 10);
}

static void order_width_and_count_can_be_chosen(void **state)
{
	const struct microcode microcode = { .build_hash = NXP_BUILD };

	assert_array("scratch,outputs,inputs", microcode, "sOPQIJ", 4, 6);
	assert_array(TENSOR_ORDER_VIRT, microcode, "IJOPQwspdk", 4, 10);
	assert_array("entry=8", microcode, "IJwOPQks", 8, 8);
	assert_array("count=-1", microcode, "IJwOPQks", 4, 7);
	assert_array("count=+2,outputs,entry=16,inputs", microcode, "OPQIJ", 16, 7);
}

static void a_wrong_order_is_refused(void **state)
{
	static const char *const invalid[] = {
		"",
		"inputs",
		"inputs,outputs,",
		"inputs,outputs,inputs",
		"inputs,outputs,weight",
		"entry=5",
		"count=2",
		"count=+9",
		"entry=8,entry=8",
		"entry=8,weights",
	};
	struct tensor_order order;

	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		assert_refused(tensor_order_parse(invalid[i], &order, &error), -EINVAL, &error,
			       "invalid tensor order");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(silicon_gets_the_order_of_its_microcode),
		cmocka_unit_test(virt_keeps_the_released_order),
		cmocka_unit_test(order_width_and_count_can_be_chosen),
		cmocka_unit_test(a_wrong_order_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
