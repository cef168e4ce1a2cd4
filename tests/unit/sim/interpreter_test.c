// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <stdlib.h>

#include "base/util.h"
#include "instructions.h"
#include "sim/sim.h"
#include "support/random.h"
#include "support/test.h"
#include "support/tiny_job.h"

#define ELEMENTS 4
#define ONE 0x3f800000 /* as a float */

/* Offsets in the job's memory. */
enum {
	ARRAY = 0x000,
	MICROCODE = 0x040,
	PROFILE = 0x400,
	WEIGHTS = 0x500,
	INPUT = 0x600,
	OUTPUT = 0x700,
	SCRATCH = 0x1000,
	MEMORY_BYTES = 0x2000,
};

/* Words of the program below. */
enum {
	MARKER = 1,
	CODE_BYTES = 2,
	MICROCODE_BYTES = 6,
	SCRATCH_BYTES = 9,
	PROFILE_BYTES = 10,
	VERSION = 20,
	COUNT = 21,
	ABS = 22,
	ABS_INPUT = 23,
	ABS_OUTPUT = 28,
	SUB = 33,
	INPUT_BYTES = 52,
};

/* output = |input| - weights, written out from the manual. */
/* clang-format off */
static const uint32_t program[] = {
	0x64434d6e, 0x74726976, 120, 0, 120, 8, 216, 4, 0, 4, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0,
	1, 2,
	0x01010065,
		0x01090001, 0, ONE, 0, ELEMENTS,
		0x01090004, 0, ONE, 0, ELEMENTS,
	0x01020029, 0,
		0x01090004, 0, ONE, 0, ELEMENTS,
		0x01090003, 0, ONE, 0, ELEMENTS,
		0x01090002, 0, ONE, 0, ELEMENTS,
	0, 0,
	ELEMENTS, ELEMENTS,
};
/* clang-format on */

static const int8_t input[ELEMENTS] = { -5, 7, 0, -100 }, weights[ELEMENTS] = { 1, 10, -3, -100 };
static const int8_t expected[ELEMENTS] = { 4, -3, 3, 127 };

struct fixture {
	struct sim *sim;
	struct sim_job job;
	struct neutron_error error;
	uint8_t *memory;
	uint32_t *array, *words;

	/* For the callbacks: what the job sees, and the offset at which they fail. */
	uint8_t copy[MEMORY_BYTES];
	int64_t unmappable, unwritable;
	atomic_bool stop;
};

static void reset(struct fixture *f)
{
	const uint32_t array[] = { INPUT, OUTPUT, WEIGHTS, SCRATCH, PROFILE, 0, 0 };

	memset(f->memory, 0xee, MEMORY_BYTES);
	memcpy(f->array, array, sizeof(array));
	memcpy(f->words, program, sizeof(program));
	memcpy(f->memory + INPUT, input, ELEMENTS);
	memcpy(f->memory + WEIGHTS, weights, ELEMENTS);
	f->unmappable = f->unwritable = -1;
	f->job = (struct sim_job){
		.memory = { .base = f->memory, .size = MEMORY_BYTES },
		.tensor_array_offset = ARRAY,
		.microcode_offset = MICROCODE,
		.tensor_count = ARRAY_SIZE(array),
	};
}

static int set_up(void **state)
{
	struct fixture *f = calloc(1, sizeof(*f));

	*state = f;
	assert_non_null(f);
	f->sim = sim_create();
	f->memory = malloc(MEMORY_BYTES);
	f->array = (void *)(f->memory + ARRAY);
	f->words = (void *)(f->memory + MICROCODE);
	reset(f);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	sim_destroy(f->sim);
	free(f->memory);
	free(f);
	return 0;
}

static int run(struct fixture *f)
{
	return sim_run(f->sim, &f->job, &f->error);
}

static void assert_computes(struct fixture *f)
{
	assert_ok(run(f), &f->error);
	assert_memory_equal(f->memory + OUTPUT, expected, ELEMENTS);
}

/* A refused job has written nothing. */
static void assert_job_refused(struct fixture *f, int status, const char *cause)
{
	uint8_t before[MEMORY_BYTES];

	memcpy(before, f->memory, MEMORY_BYTES);
	assert_refused(run(f), status, &f->error, cause);
	assert_memory_equal(before, f->memory, MEMORY_BYTES);
	reset(f);
}

static void encode(struct fixture *f, const struct isa_instruction *instructions, size_t count,
		   uint32_t scratch_bytes)
{
	const uint32_t bytes = ELEMENTS;
	const struct isa_sizes sizes = { 1, 1, &bytes, &bytes, bytes, 0, scratch_bytes, 0 };
	struct isa_encoder encoder = { 0 };
	uint8_t *microcode;
	size_t size;

	for (size_t i = 0; i < count; i++)
		assert_ok(isa_encoder_add(&encoder, &instructions[i], &f->error), &f->error);
	assert_ok(isa_encoder_finish(&encoder, &sizes, &microcode, &size, &f->error), &f->error);
	memcpy(f->words, microcode, size);
	free(microcode);
	isa_encoder_release(&encoder);
}

static void the_documented_format_runs(void **state)
{
	assert_computes(*state);
}

static void the_encoder_writes_the_documented_format(void **state)
{
	const struct isa_instruction instructions[] = {
		unary(ISA_ABS, TENSOR_IN(ISA_INPUT, ISA_INT8, ELEMENTS), INT8(ELEMENTS)),
		binary(ISA_SUB, INT8(ELEMENTS), TENSOR_IN(ISA_WEIGHTS, ISA_INT8, ELEMENTS),
		       TENSOR_IN(ISA_OUTPUT, ISA_INT8, ELEMENTS)),
	};
	struct fixture *f = *state;

	memset(f->words, 0xee, sizeof(program));
	encode(f, instructions, ARRAY_SIZE(instructions), ELEMENTS);
	assert_int_equal(f->words[VERSION], 2);
	f->words[VERSION] = program[VERSION];
	assert_memory_equal(f->words, program, sizeof(program));
}

static void the_tiny_job_adds(void **state)
{
	struct tiny_job tiny = tiny_job_plan(256);
	struct fixture *f = *state;
	int8_t *memory = calloc(1, tiny.size);

	assert_int_equal(tiny_job_write(&tiny, memory, 3), 0);
	for (int i = 0; i < 256; i++)
		memory[tiny.input + i] = (int8_t)(i - 128);
	f->job = (struct sim_job){ .memory = { .base = memory, .size = tiny.size },
				   .tensor_array_offset = tiny.tensor_array,
				   .microcode_offset = tiny.microcode,
				   .tensor_count = tiny.tensor_count };
	assert_ok(run(f), &f->error);
	for (int i = 0; i < 256; i++)
		assert_int_equal(memory[tiny.output + i], MIN(i - 125, 127));
	free(memory);
}

static void statuses_have_the_firmware_encoding(void **state)
{
	assert_int_equal(SIM_CANCELLED & 0xff, 0x02);
	assert_int_equal(SIM_FOREIGN_MICROCODE & 0xff, 0x0a);
	assert_int_equal(SIM_OPERAND_OVERFLOW & 0xff, 0x12);
	assert_int_equal(SIM_MEMORY_FAULT & 0xff, 0x2a);
}

static void hostile_microcode_is_refused(void **state)
{
	static const struct {
		uint32_t word, value;
		enum sim_status status;
		const char *cause;
	} cases[] = {
		{ 0, 0, SIM_BAD_HEADER, "no microcode" },
		{ MARKER, 0xd5d7918e, SIM_FOREIGN_MICROCODE, "build d5d7918e" },
		{ CODE_BYTES, UINT32_MAX, SIM_BAD_HEADER, "microcode" },
		{ CODE_BYTES, 116, SIM_BAD_INSTRUCTION, "cut short" },
		{ CODE_BYTES, 124, SIM_BAD_INSTRUCTION, "4 bytes follow" },
		{ MICROCODE_BYTES, 0, SIM_BAD_HEADER, "shorter than its header" },
		{ MICROCODE_BYTES, MEMORY_BYTES, SIM_MEMORY_FAULT, "the microcode" },
		{ MICROCODE_BYTES, UINT32_MAX, SIM_OVER_LIMIT, "16 MiB" },
		{ SCRATCH_BYTES, 3, SIM_OPERAND_OVERFLOW, "space of 3 bytes" },
		{ SCRATCH_BYTES, MEMORY_BYTES - SCRATCH + 1, SIM_MEMORY_FAULT, "scratch" },
		{ PROFILE_BYTES, MEMORY_BYTES, SIM_MEMORY_FAULT, "profile" },
		{ VERSION, 0, SIM_BAD_VERSION, "version 0" },
		{ VERSION, 3, SIM_BAD_VERSION, "version 3" },
		{ COUNT, 1, SIM_BAD_INSTRUCTION, "68 bytes follow" },
		{ COUNT, 3, SIM_BAD_INSTRUCTION, "instruction 2" },
		{ COUNT, UINT32_MAX, SIM_OVER_LIMIT, "limit is 65536" },
		{ ABS, 0x0101ffff, SIM_BAD_INSTRUCTION, "unknown" },
		{ ABS, 0x01ff0065, SIM_BAD_INSTRUCTION, "malformed" },
		{ ABS_INPUT, 0xff090001, SIM_BAD_INSTRUCTION, "malformed" },
		{ ABS_INPUT, 0x01090101, SIM_BAD_INSTRUCTION, "no space 1 with index 1" },
		{ ABS_INPUT, 0x01090005, SIM_BAD_INSTRUCTION, "no space 5" },
		{ ABS_INPUT + 1, 1, SIM_OPERAND_OVERFLOW, "4 bytes at offset 1" },
		{ ABS_INPUT + 1, UINT32_MAX, SIM_OPERAND_OVERFLOW, "do not fit" },
		{ ABS_OUTPUT, 0x01090001, SIM_BAD_INSTRUCTION, "writes to an input" },
		{ ABS_OUTPUT, 0x01090003, SIM_BAD_INSTRUCTION, "or the weights" },
		{ SUB + 1, 9, SIM_BAD_INSTRUCTION, "instruction 1 (SUB): the fused activation" },
		{ INPUT_BYTES, 3, SIM_OPERAND_OVERFLOW, "space of 3 bytes" },
	};
	struct fixture *f = *state;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		f->words[cases[i].word] = cases[i].value;
		assert_job_refused(f, cases[i].status, cases[i].cause);
	}
	assert_computes(f);
}

static void hostile_arguments_are_refused(void **state)
{
	static const char *const regions[] = { "an input", "an output", "weights", "scratch" };
	static const uint32_t offsets[] = { MEMORY_BYTES - ELEMENTS + 1, UINT32_MAX };
	struct fixture *f = *state;

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		f->job.microcode_offset = offsets[i];
		assert_job_refused(f, SIM_MEMORY_FAULT, "the microcode");
		f->job.tensor_array_offset = offsets[i];
		assert_job_refused(f, SIM_MEMORY_FAULT, "the tensor array");
		f->job.tensor_count = offsets[i];
		assert_job_refused(f, SIM_BAD_TENSOR_COUNT, "needs 7");
		for (size_t entry = 0; entry < ARRAY_SIZE(regions); entry++) {
			f->array[entry] = offsets[i];
			assert_job_refused(f, SIM_MEMORY_FAULT, regions[entry]);
		}
	}
	f->array[3] = MEMORY_BYTES - ELEMENTS;
	assert_computes(f);
}

/* Square matrices of @size, all three in one place. */
static struct isa_instruction matrix_product(uint32_t size)
{
	return binary(ISA_FULLY_CONNECTED, INT8(size, size), INT8(size, size), INT8(size, size));
}

static void excessive_work_is_refused(void **state)
{
	const struct isa_instruction product = matrix_product(4096);
	struct fixture *f = *state;

	/* 2^36 steps are allowed. Make each of the six sizes 8192, for 2^39. */
	encode(f, &product, 1, 8192 * 8192);
	for (size_t i = COUNT; i < f->words[MICROCODE_BYTES] / 4; i++)
		if (f->words[i] == 4096)
			f->words[i] = 8192;
	assert_job_refused(f, SIM_OVER_LIMIT, "steps");
}

static void the_order_of_the_array_can_be_chosen(void **state)
{
	const uint32_t array[] = { SCRATCH, OUTPUT, WEIGHTS, INPUT };
	struct fixture *f = *state;
	struct tensor_order order;

	assert_ok(tensor_order_parse("scratch,outputs,weights,inputs", &order, &f->error),
		  &f->error);
	memcpy(f->array, array, sizeof(array));
	f->job.order = &order;
	f->job.tensor_count = 4;
	assert_computes(f);

	assert_ok(tensor_order_parse("scratch,outputs,debug,inputs", &order, &f->error), &f->error);
	assert_job_refused(f, SIM_BAD_TENSOR_COUNT, "leaves out the weights");
}

static void a_dry_run_checks_regions_and_gives_zeros(void **state)
{
	struct fixture *f = *state;

	f->job.dry_run = true;
	assert_computes(f);

	f->words[MARKER] = 0xd5d7918e;
	f->words[VERSION] = UINT32_MAX;
	assert_int_equal(run(f), SIM_BAD_TENSOR_COUNT);
	memcpy(f->array, (uint32_t[]){ INPUT, WEIGHTS, OUTPUT, 0, SCRATCH }, 5 * sizeof(uint32_t));
	f->job.tensor_count = 5;
	assert_ok(run(f), &f->error);
	assert_int_equal(load_u32(f->memory + OUTPUT), 0);

	f->array[1] = MEMORY_BYTES;
	assert_job_refused(f, SIM_MEMORY_FAULT, "the weights");
}

static void profile_records_stay_inside_their_area(void **state)
{
	struct fixture *f = *state;
	const uint32_t *records = (void *)(f->memory + PROFILE);

	f->words[PROFILE_BYTES] = 48;
	assert_computes(f);
	assert_int_equal(records[0], 0x00650601);
	assert_int_equal(records[2], 0x00650602);
	assert_int_equal(records[4], 0x00290601);
	assert_int_equal(records[6], 0x00290602);
	assert_true(records[1] <= records[3] && records[3] <= records[5] &&
		    records[5] <= records[7]);
	assert_int_equal(records[8], 0);
	assert_int_equal(records[12], 0xeeeeeeee);

	reset(f);
	f->words[PROFILE_BYTES] = 28;
	assert_computes(f);
	assert_int_equal(records[2], 0x00650602);
	assert_int_equal(records[4], 0);
	assert_int_equal(records[7], 0xeeeeeeee);
}

static void *map_copy(void *cookie, uint32_t offset, uint32_t size, bool writable)
{
	struct fixture *f = cookie;

	assert_int_equal(writable, offset == OUTPUT || offset == SCRATCH);
	assert_int_not_equal(size, 0);
	/* By now the microcode has been checked, and the job must not read it again. */
	if (offset == ARRAY)
		memset(f->copy + MICROCODE, 0xff, sizeof(program));
	if (offset == f->unmappable)
		return NULL;
	return memcpy(f->copy + offset, f->memory + offset, size);
}

static int write_copy_back(void *cookie, uint32_t offset, uint32_t size, const void *data)
{
	struct fixture *f = cookie;

	if (offset == f->unwritable)
		return -1;
	memcpy(f->memory + offset, data, size);
	return 0;
}

static void memory_can_be_reached_through_callbacks(void **state)
{
	struct fixture *f = *state;
	const struct sim_memory memory = { .map = map_copy,
					   .write_back = write_copy_back,
					   .cookie = f };

	f->job.memory = memory;
	f->unmappable = WEIGHTS;
	assert_job_refused(f, SIM_MEMORY_FAULT, "the weights (4 bytes at offset 0x500)");
	f->job.memory = memory;
	f->unwritable = OUTPUT;
	assert_job_refused(f, SIM_MEMORY_FAULT, "an output");
	f->job.memory = memory;
	assert_computes(f);
}

static void *scribble(void *argument)
{
	struct fixture *f = argument;
	uint64_t seed = 1;

	while (!atomic_load(&f->stop))
		random_fill(&seed, f->memory + SCRATCH, MEMORY_BYTES - SCRATCH);
	return NULL;
}

/* The two kinds of operator whose data steer them: softmax, and any with filter scales. */
static void data_may_change_under_a_job(void **state)
{
	struct isa_instruction ops[] = { unary(ISA_SOFTMAX, INT8(2048, 2), INT8(2048, 2)),
					 matrix_product(64) };
	struct fixture *f = *state;
	pthread_t thread;
	int failures = 0;

	ops[0].parameters.softmax.beta = 1;
	ops[0].parameters.softmax.axis = 1;
	ops[0].outputs[0].scale = 1.0f / 256;
	ops[0].outputs[0].zero_point = INT8_MIN;
	ops[1].inputs[ops[1].input_count++] = TENSOR(ISA_INT32, 64);
	ops[1].inputs[ops[1].input_count++] = FLOAT(64);
	encode(f, ops, ARRAY_SIZE(ops), MEMORY_BYTES - SCRATCH);

	assert_int_equal(pthread_create(&thread, NULL, scribble, f), 0);
	for (int i = 0; i < 300; i++)
		failures += run(f) != SIM_OK;
	atomic_store(&f->stop, true);
	pthread_join(thread, NULL);
	assert_int_equal(failures, 0);
}

/* Cancel once the job has begun to write, so that the flag is seen inside an instruction. */
static void *cancel_when_started(void *argument)
{
	struct fixture *f = argument;
	const volatile uint8_t *first_output = (uint8_t *)f->job.memory.base + SCRATCH;

	while (!*first_output && !atomic_load(&f->stop))
		sched_yield();
	atomic_store(&f->stop, true);
	return NULL;
}

static void another_thread_can_cancel_an_instruction(void **state)
{
	const uint32_t side = 2048, bytes = side * side;
	struct isa_instruction pool =
		unary(ISA_MAX_POOL_2D, INT8(1, side, side, 1), INT8(1, side, side, 1));
	struct fixture *f = *state;
	uint8_t *memory = calloc(1, SCRATCH + 2 * bytes);
	pthread_t thread;
	int status;

	/* Minutes of work. */
	pool.parameters.window = UNIT_WINDOW;
	pool.parameters.window.filter_height = pool.parameters.window.filter_width = 250;
	pool.inputs[0].offset = bytes;
	encode(f, &pool, 1, 2 * bytes);
	memcpy(memory, f->memory, SCRATCH);
	memset(memory + SCRATCH + bytes, 1, bytes);
	f->job.memory = (struct sim_memory){ .base = memory, .size = SCRATCH + 2 * bytes };
	f->job.cancel = &f->stop;

	assert_int_equal(pthread_create(&thread, NULL, cancel_when_started, f), 0);
	status = run(f);
	atomic_store(&f->stop, true);
	pthread_join(thread, NULL);
	assert_int_equal(status, SIM_CANCELLED);
	assert_int_equal(memory[SCRATCH], 1);
	assert_int_equal(memory[SCRATCH + bytes - 1], 0);
	free(memory);

	reset(f);
	assert_computes(f);
}

#define test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(the_documented_format_runs),
		test(the_encoder_writes_the_documented_format),
		test(the_tiny_job_adds),
		test(statuses_have_the_firmware_encoding),
		test(hostile_microcode_is_refused),
		test(hostile_arguments_are_refused),
		test(excessive_work_is_refused),
		test(the_order_of_the_array_can_be_chosen),
		test(a_dry_run_checks_regions_and_gives_zeros),
		test(profile_records_stay_inside_their_area),
		test(memory_can_be_reached_through_callbacks),
		test(data_may_change_under_a_job),
		test(another_thread_can_cancel_an_instruction),
	};

	return cmocka_run_group_tests_name("sim/interpreter", tests, NULL, NULL);
}
