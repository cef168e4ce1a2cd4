// SPDX-License-Identifier: MIT
#include "base/error.h"
#include "base/util.h"
#include "support/test.h"

static void messages_hold_only_printable_text(void **state)
{
	static const char *const cases[][2] = {
		{ "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x90\x88",
		  "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x90\x88" },
		{ "two\nlines\x1b[2J\x7f", "two?lines?[2J?" },
		{ "C1 \xc2\x9b", "C1 ??" },
		{ "override \xe2\x80\xae\xe2\x80\xac", "override ??????" },
		{ "overlong \xc0\xaf", "overlong ??" },
		{ "surrogate \xed\xa0\x80", "surrogate ???" },
		{ "cut off \xe2\x82", "cut off ??" },
	};
	struct neutron_error error;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(failure(&error, -EINVAL, "%s", cases[i][0]), -EINVAL);
		assert_string_equal(error.message, cases[i][1]);
	}
}

static void long_context_leaves_room_for_the_cause(void **state)
{
	struct neutron_error error;

	error_format(&error, "the cause");
	assert_refused(failure_in(&error, -EIO, "%1000s", "path"), -EIO, &error, ": the cause");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(messages_hold_only_printable_text),
		cmocka_unit_test(long_context_leaves_room_for_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
