// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "labels/labels.h"
#include "support/test.h"

#define CLASSES 3
/* A string with its length, since UTF-16 has NUL bytes. */
#define BYTES(text) text, sizeof(text) - 1

static struct neutron_error error;

/* The names, joined with bars. */
static int decode_as(enum label_format format, const char *text, size_t size,
		     char joined[static 128])
{
	struct labels labels;
	int ret = labels_decode(&labels, (const uint8_t *)text, size, CLASSES, format, &error);
	int length = 0;

	for (size_t i = 0; !ret && i < CLASSES; i++)
		length += snprintf(joined + length, 128 - length, "%s%s", i ? "|" : "",
				   labels.names[i] ? labels.names[i] : "(none)");
	labels_free(&labels);
	return ret;
}

static int decode(const char *text, size_t size, char joined[static 128])
{
	return decode_as(LABELS_AUTO, text, size, joined);
}

static void every_way_of_saving_gives_the_same_names(void **state)
{
	static const char *const files[] = {
		"cat\nsea lion\ndog\n",
		"cat\nsea lion\ndog",
		"cat\nsea\xc2\xa0lion\ndog",
		"cat\r\nsea lion\r\ndog\r\n\r\n \r\n",
		"cat\rsea lion\rdog\r",
		"cat\r\r\nsea lion\r\r\ndog\r\r\n",
		"cat\r\nsea lion\r\ndog\r\n\x1a",
		"\357\273\277cat\nsea lion\ndog\n",
		"\n  cat \n\nsea lion\t\n\ndog\xc2\xa0\n",
		"\"cat\"\n\"sea lion\"\n'dog',\n",
		"0 cat\n1 sea lion\n2 dog\n",
		"\357\273\2770:cat\r\n1: sea lion\r\n2 : dog\r\n",
		"2\tdog\n0\tcat\n01\tsea lion\n",
		"0. cat\n1) sea lion\n2 - dog\n",
		"0.0,cat,\n,,\n1.0,\"sea lion\",\n2.0,dog,\n,,\n",
		"1: cat\n2: sea lion\n3: dog\n",
		"id,name\n0,cat\n\"1\",\"sea lion\"\n2;dog\n",
		"[\"cat\", \"sea lion\",\n \"dog\"]",
		"{\"1\": \"sea lion\", \"0\": \"cat\", \"2\": [\"n02\", \"dog\"]}",
	};
	char names[128];

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		assert_ok(decode(files[i], strlen(files[i]), names), &error);
		assert_string_equal(names, "cat|sea lion|dog");
	}
}

static void utf16_is_read_in_either_byte_order(void **state)
{
	char names[128];

	assert_ok(decode(BYTES("\xff\xfe"
			       "a\0\r\0\n\0\xe9\0\n\0\x3d\xd8\x08\xdc"),
			 names),
		  &error);
	assert_string_equal(names, "a|\xc3\xa9|\xf0\x9f\x90\x88");
	assert_ok(decode(BYTES("\xfe\xff\0a\0\n\0b\0\n\0c"), names), &error);
	assert_string_equal(names, "a|b|c");
	assert_refused(decode(BYTES("\xff\xfe"
				    "a\0b"),
			      names),
		       -EILSEQ, &error, "UTF-16");
	assert_refused(decode(BYTES("a\0\n\0b\0"), names), -EILSEQ, &error, "NUL");
}

static void gaps_and_numeric_names_keep_their_places(void **state)
{
	static const char *const cases[][2] = {
		{ "0 cat\n2 dog\n", "cat|(none)|dog" },
		{ "1 cat\n2 dog\n", "(none)|cat|dog" },
		{ "cat\n\ndog\n", "cat|(none)|dog" },
		{ "a\n,\n;\n", "a|,|;" },
		{ "0 a\n1 ,\n2 ;\n", "a|,|;" },
		{ "0,tench, Tinca\n1,cat\n2,\"a,b\"\n", "tench, Tinca|cat|a,b" },
		{ "0: n/a\n1: cat\n2: n/a\n", "n/a|cat|n/a" },
		{ "class 0\nclass 1\nratio 4:3\n", "class 0|class 1|ratio 4:3" },
		{ "2\n0\n1\n", "2|0|1" },
		{ "1 star\n2 stars\n3 stars\n", "1 star|2 stars|3 stars" },
		{ "20 km/h\n30 km/h\nstop\n", "20 km/h|30 km/h|stop" },
		{ "0.5\n1.5\n2-door\n", "0.5|1.5|2-door" },
		{ "[noise]\n\"6\"\" nail\"\ntench, Tinca\n", "[noise]|6\" nail|tench, Tinca" },
	};
	char names[128];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_ok(decode(cases[i][0], strlen(cases[i][0]), names), &error);
		assert_string_equal(names, cases[i][1]);
	}
}

static void files_that_do_not_fit_are_refused_with_the_cause(void **state)
{
	static const struct {
		const char *text, *cause;
		int code;
	} cases[] = {
		{ "", "no labels", -EINVAL },
		{ "cat\ndog\n", "background", -EINVAL },
		{ "name\ncat\ndog\nemu\n", "heading", -EINVAL },
		{ "cat,dog,emu\n", "1 label, but the model has 3 classes", -EINVAL },
		{ "0 cat\n0 dog\n", "line 2 names class 0 a second time", -EINVAL },
		{ "2,cat\nn/a,dog\n0,emu\n", "line 2 is not an index and a name", -EINVAL },
		{ "0 cat\n7 dog\n", "line 2 names class 7", -ERANGE },
		{ "cat\ncaf\xe9\ndog\n", "line 2", -EILSEQ },
		{ "cat\ndog\n\x1b[2J\n", "line 3", -EILSEQ },
		{ "{0: 'cat',\n 1: 'dog',\n 2: 'emu'}", "one label a line", -EINVAL },
		{ "{\"cat\": 0, \"dog\": 1, \"emu\": 2}", "one label a line", -EINVAL },
	};
	char names[128];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(decode(cases[i].text, strlen(cases[i].text), names), cases[i].code,
			       &error, cases[i].cause);
}

static void each_ambiguous_file_names_an_option_that_settles_it(void **state)
{
	static const struct {
		const char *text;
		enum label_format format;
		const char *names;
	} cases[] = {
		{ "ant,2\nbee,1\ncat,0\n", LABELS_NAME_INDEX, "cat|bee|ant" },
		{ "ant,2\nbee,1\ncat,0\n", LABELS_PLAIN, "ant,2|bee,1|cat,0" },
		{ "name;id;legs\nant, red;2;6\nbee;1;6\ncat;0;4\n", LABELS_NAME_INDEX,
		  "cat|bee|ant, red" },
		{ "\"ant, red\",\"2\"\nbee,1.0\ncat, 0\n", LABELS_NAME_INDEX, "cat|bee|ant, red" },
		{ "ant: 2\nbee: 1\ncat: 0\n", LABELS_NAME_INDEX, "cat|bee|ant" },
		{ "0,ant,6\n1,bee,6\n2,cat,4\n", LABELS_INDEX_NAME, "ant|bee|cat" },
		{ "0,ant,6\n1,bee,6\n2,cat,4\n", LABELS_INDEXED, "ant,6|bee,6|cat,4" },
		{ "id\tname\tnote\n0\tant\n1\tbee\tstings\n2\tcat\n", LABELS_INDEX_NAME,
		  "ant|bee|cat" },
		{ "0, ant, small\n1, bee, small\n2, cat, big\n", LABELS_INDEX_NAME, "ant|bee|cat" },
		{ "0 toes\n1 toes\n2 toes\n", LABELS_PLAIN, "0 toes|1 toes|2 toes" },
		{ "0 toes\n1 toe\n2 toes\n", LABELS_INDEXED, "toes|toe|toes" },
		{ "0:00\n1:00\n2:00\n", LABELS_PLAIN, "0:00|1:00|2:00" },
		{ "0:15\n1:30\n2:45\n", LABELS_PLAIN, "0:15|1:30|2:45" },
		{ "0:15\n1:30\n2:45\n", LABELS_INDEXED, "15|30|45" },
		{ "0 - 1\n1 - 2\n2 - 3\n", LABELS_PLAIN, "0 - 1|1 - 2|2 - 3" },
		{ "0 - 9\r\n10 - 19\r\n'20 - 29' \r\n", LABELS_PLAIN, "0 - 9|10 - 19|'20 - 29' " },
	};
	char names[128], option[64];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		size_t size = strlen(cases[i].text);

		snprintf(option, sizeof(option), "--label-format %s",
			 label_formats[cases[i].format]);
		if (!decode(cases[i].text, size, names) || !strstr(error.message, option))
			fail_msg("case %zu: \"%s\" lacks %s", i, error.message, option);
		assert_ok(decode_as(cases[i].format, cases[i].text, size, names), &error);
		assert_string_equal(names, cases[i].names);
	}
	assert_refused(decode_as(LABELS_NAME_INDEX, BYTES("a\nb\nc"), names), -EINVAL, &error,
		       "line 1 is not an index and a name");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_way_of_saving_gives_the_same_names),
		cmocka_unit_test(utf16_is_read_in_either_byte_order),
		cmocka_unit_test(gaps_and_numeric_names_keep_their_places),
		cmocka_unit_test(files_that_do_not_fit_are_refused_with_the_cause),
		cmocka_unit_test(each_ambiguous_file_names_an_option_that_settles_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
