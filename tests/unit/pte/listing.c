// SPDX-License-Identifier: MIT
#include "listing.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "base/element.h"
#include "support/test.h"

#define MAX_WORDS 14
#define MAX_NUMBERS 16

static const struct type {
	const char *name;
	uint8_t code;
	enum neutron_type type;
} types[] = {
	{ "f32", 6, NEUTRON_TYPE_FLOAT32 }, { "i8", 1, NEUTRON_TYPE_INT8 },
	{ "u8", 0, NEUTRON_TYPE_UINT8 },    { "i16", 2, NEUTRON_TYPE_INT16 },
	{ "i32", 3, NEUTRON_TYPE_INT32 },   { "i64", 4, NEUTRON_TYPE_INT64 },
	{ "f64", 7, NEUTRON_TYPE_FLOAT64 }, { "new", 99, NEUTRON_TYPE_INT8 },
};

struct named {
	int32_t value;
	const struct type *type;
	struct ir_tensor tensor;
};

struct parser {
	struct synthetic *program;
	struct named tensors[26], *last;
	int32_t inputs[MAX_WORDS], outputs[MAX_WORDS];
	size_t input_count, output_count;
};

static struct named *named(struct parser *parser, char letter)
{
	assert_true(islower(letter));
	return &parser->tensors[letter - 'a'];
}

static const struct type *find_type(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (!strncmp(text, types[i].name, strlen(types[i].name)))
			return &types[i];
	fail_msg("no type %s", text);
	abort();
}

static size_t read_numbers(const char *text, double numbers[MAX_NUMBERS])
{
	size_t count = 0;

	for (char *end; count < MAX_NUMBERS; text = end + (*end == ',')) {
		numbers[count] = strtod(text, &end);
		if (end == text)
			break;
		count++;
	}
	return count;
}

static size_t read_ints(const char *text, int32_t ints[IR_MAX_RANK])
{
	double numbers[MAX_NUMBERS];
	size_t count = read_numbers(text, numbers);

	assert_true(count <= IR_MAX_RANK);
	for (size_t i = 0; i < count; i++)
		ints[i] = (int32_t)numbers[i];
	return count;
}

static uint32_t add_buffer(struct synthetic *program, const struct ir_tensor *tensor,
			   const char *text)
{
	double numbers[MAX_NUMBERS];
	size_t count = read_numbers(text, numbers), bytes = ir_tensor_bytes(tensor);
	void *data = malloc(bytes);
	uint32_t buffer;

	if (!data || !count)
		abort();
	for (size_t i = 0; i < ir_tensor_elements(tensor); i++)
		assert_true(element_store(tensor->type, data, i, numbers[i % count]));
	buffer = synthetic_buffer(program, builder_bytes(&program->builder, data, bytes, 16));
	free(data);
	return buffer;
}

/* @result has the defaults, and @constant the numbers, if any. */
static int32_t define(struct parser *parser, const char *word, struct named result,
		      const char *constant)
{
	const char *type = strchr(word, ':'), *shape = strchr(word, '[');
	const char *order = strchr(word, '/'), *arena = strchr(word, '@');
	struct synthetic_tensor stored = { .arena = arena ? arena[1] - '0' : !constant };
	uint8_t dim_order[IR_MAX_RANK];

	if (type)
		result.type = find_type(type + 1);
	if (shape)
		result.tensor.rank = read_ints(shape + 1, result.tensor.shape);
	for (uint32_t i = 0; order && i < result.tensor.rank; i++)
		dim_order[i] = order[1 + i] - '0';
	result.tensor.type = result.type->type;
	stored.type = result.type->code;
	stored.dim_order = order ? dim_order : NULL;
	stored.offset = parser->program->arena_bytes;
	if (constant)
		stored.buffer = add_buffer(parser->program, &result.tensor, constant);

	synthetic_set_shape(parser->program, result.tensor.shape, result.tensor.rank);
	result.value = synthetic_describe(parser->program, stored);
	parser->last = named(parser, word[0]);
	*parser->last = result;
	return result.value;
}

static int32_t read_argument(struct parser *parser, const char *word)
{
	struct synthetic *program = parser->program;
	int32_t items[MAX_NUMBERS];
	size_t count = 0;
	long long integer;
	char *end;

	if (islower(word[0]) && !word[1])
		return named(parser, word[0])->value;
	if (!strcmp(word, "none"))
		return synthetic_none(program);
	if (word[0] == '[')
		return synthetic_ints(program, items, read_ints(word + 1, items));
	if (word[0] == '(') {
		for (; *word != ')'; word += 2)
			items[count++] = named(parser, word[1])->value;
		return synthetic_list(
			program, PTE_VALUE_TENSOR_LIST,
			builder_vector(&program->builder, items, count, sizeof(*items)));
	}
	integer = strtoll(word, &end, 10);
	return *end ? synthetic_real(program, strtod(word, NULL)) : synthetic_int(program, integer);
}

static void add_kernel(struct parser *parser, const char *kernel, int32_t result,
		       const int32_t *arguments, size_t count)
{
	const char *overload = strchr(kernel, '.');
	char name[64];

	snprintf(name, sizeof(name), "%s%.*s",
		 strchr(kernel, ':') ? "" : "aten::", (int)strcspn(kernel, "."), kernel);
	synthetic_kernel(parser->program, name, overload ? overload + 1 : "out", result, arguments,
			 count);
}

/* @given has the tensor, the scale and perhaps the zero point. */
static void add_conversion(struct parser *parser, bool quantizes, const struct type *type,
			   int32_t result, const int32_t *given, size_t count)
{
	struct synthetic *program = parser->program;
	int32_t zero_point = count > 2 ? given[2] : synthetic_int(program, 0);
	int32_t min = synthetic_int(program, type->type == NEUTRON_TYPE_UINT8 ? 0 : INT8_MIN);
	int32_t max =
		synthetic_int(program, type->type == NEUTRON_TYPE_UINT8 ? UINT8_MAX : INT8_MAX);
	int32_t code = synthetic_int(program, type->code);

	add_kernel(parser,
		   quantizes ? "quantized_decomposed::quantize_per_tensor" :
			       "quantized_decomposed::dequantize_per_tensor",
		   result, VALUES(given[0], given[1], zero_point, min, max, code));
}

static void add_call(struct parser *parser, const char *target, const char *kernel,
		     char *const *words, size_t count)
{
	struct named first = *named(parser, words[0][words[0][0] == '(']), result = first;
	bool quantizes = !strcmp(kernel, "q");
	int32_t arguments[MAX_WORDS] = { 0 }, value;

	for (size_t i = 0; i < count; i++)
		arguments[i] = read_argument(parser, words[i]);
	result.type = find_type(quantizes ? "i8" : "f32");
	value = define(parser, target, result, NULL);

	if (!strcmp(kernel, "delegate")) {
		arguments[count++] = value;
		if (target[1] == ',')
			arguments[count++] = define(parser, target + 2, result, NULL);
		synthetic_delegate(parser->program, 0, arguments, count);
	} else if (quantizes || !strcmp(kernel, "dq")) {
		add_conversion(parser, quantizes, quantizes ? parser->last->type : first.type,
			       value, arguments, count);
	} else {
		add_kernel(parser, kernel, value, arguments, count);
	}
}

static void add_statement(struct parser *parser, char *text)
{
	const struct named blank = { .type = find_type("f32") };
	char *words[MAX_WORDS + 1], *rest;
	size_t count = 0;

	while ((words[count] = strtok_r(count ? NULL : text, " ", &rest)))
		assert_true(++count <= MAX_WORDS);
	if (count == 1) {
		parser->inputs[parser->input_count++] = define(parser, words[0], blank, NULL);
	} else if (count && !strcmp(words[0], "return")) {
		for (size_t i = 1; i < count; i++)
			parser->outputs[parser->output_count++] = read_argument(parser, words[i]);
	} else if (count == 3 || (count == 4 && !strcmp(words[2], "const"))) {
		define(parser, words[0], blank, words[3]);
	} else if (count > 3) {
		add_call(parser, words[0], words[2], words + 3, count - 3);
	} else {
		fail_msg("\"%s\" is no statement", text);
	}
}

void listing_add_method(struct synthetic *program, const char *name, const char *listing)
{
	struct parser parser = { .program = program };
	char *text = strdup(listing), *rest;

	assert_non_null(text);
	for (char *next = strtok_r(text, ";", &rest); next; next = strtok_r(NULL, ";", &rest))
		add_statement(&parser, next);
	free(text);
	if (!parser.output_count && parser.last)
		parser.outputs[parser.output_count++] = parser.last->value;
	synthetic_end_method(program, name, parser.inputs, parser.input_count, parser.outputs,
			     parser.output_count);
}
