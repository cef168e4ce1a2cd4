// SPDX-License-Identifier: MIT
/*
 * A seeded fuzzer for races. Threads make every ioctl, mmap(), close() and dma-buf operation at
 * once, with valid and invalid arguments, and each job that reports success has its output checked.
 * fuzz_test.c tries wilder arguments, and cannot know the outputs.
 */
#include "support/guest/campaign.h"
#include "support/guest/fixture.h"
#include "support/random.h"

#include "race/race.h"

#define LEAST_STEPS 800
#define PROGRESS_S 60

/* In seconds. However slow the machine, each thread takes LEAST_STEPS. */
static struct campaign campaign = { .length = 0, .seed = 1 };
static struct world world;
static int64_t end_ns;

/* Most often aimed at where another thread is about to run a job. */
static bool rebind_someones_input(struct racer *racer)
{
	const unsigned int lane = below(racer, THREADS);
	struct view *view = view_enter(&world, world.favourites[lane]);
	bool done;

	if (!view)
		return false;
	done = rebind_input(racer, view, lane);
	view_leave(view);
	return done;
}

/*
 * Imports are stuck for a while, which opens what would be a window of microseconds. Jobs last long
 * enough for other calls to overtake them, and a fault now and then makes recoveries race too.
 */
static bool stall_exporters(struct racer *racer)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct firmware_behaviour behaviour = {
		.job_us = 500 + below(racer, 4000),
		.fault = FAULT_HALT,
		.fault_after = below(racer, 100),
		.fault_count = 1,
		.hardware = NEUTRON_VIRT_STALL_IMPORTS,
	};
	int ret;

	if (pthread_mutex_trylock(&lock))
		return false;
	ret = firmware_behave(world.npu->firmware, &behaviour);
	sleep_ms(1 + below(racer, 10));
	behaviour.hardware = 0;
	ret = ret ?: firmware_behave(world.npu->firmware, &behaviour);
	pthread_mutex_unlock(&lock);
	return !ret || fail(&world, "cannot steer the virtual NPU");
}

static struct operation {
	const char *name;
	unsigned int weight;
	bool (*on_view)(struct racer *racer, struct view *view);
	bool (*alone)(struct racer *racer);
	atomic_ullong done;
} operations[] = {
	{ "SUBMIT", 100, .on_view = run_job },
	{ "SUBMIT_JOB", 20, .on_view = run_plain_job },
	{ "binding of an input", 100, .alone = rebind_someones_input },
	{ "binding of spare pages", 12, .on_view = rebind_spare },
	{ "SYNC_BO", 15, .on_view = sync_constants },
	{ "mmap", 15, .on_view = map_node },
	{ "export", 15, .on_view = use_export },
	{ "QUERY", 8, .on_view = query_device },
	{ "stall", 20, .alone = stall_exporters },
	{ "new handle", 8, .alone = replace_handle },
	{ "new file", 4, .alone = replace_file },
};

static struct operation *choose_operation(struct racer *racer)
{
	struct operation *operation = operations;
	unsigned int total = 0, roll;

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		total += operations[i].weight;
	for (roll = below(racer, total); roll >= operation->weight; operation++)
		roll -= operation->weight;
	return operation;
}

static void take_step(struct racer *racer)
{
	struct operation *operation = choose_operation(racer);
	struct view *view;

	if (!below(racer, 16))
		world.favourites[racer->index] = below(racer, FILES * VIEWS_PER_FILE);
	if (operation->alone) {
		operation->done += operation->alone(racer);
		return;
	}

	while (!(view = view_enter(&world, world.favourites[racer->index])) && !world.failures) {
		world.favourites[racer->index] = below(racer, FILES * VIEWS_PER_FILE);
		sleep_ms(1);
	}
	if (view) {
		operation->done += operation->on_view(racer, view);
		view_leave(view);
	}
}

static void report(void)
{
	dprintf(STDOUT_FILENO,
		"# seed %llu: %llu right outputs, %llu of them from a binding; %llu invalid calls\n",
		(unsigned long long)campaign.seed, world.right, world.right_from_binding,
		world.spoilt_calls);
}

static void *race(void *argument)
{
	int64_t report_ns = monotonic_ns() + PROGRESS_S * NS_PER_SECOND;
	struct racer *racer = argument;

	for (uint64_t step = 0; !world.failures; step++) {
		const int64_t now = monotonic_ns();

		if (step >= LEAST_STEPS && now >= end_ns)
			break;
		if (!racer->index && now >= report_ns) {
			report();
			report_ns = now + PROGRESS_S * NS_PER_SECOND;
		}
		take_step(racer);
	}
	return NULL;
}

FIXTURE(races)
{
	struct npu npu;
};

FIXTURE_SETUP(races)
{
	ASSERT_EQ(0, npu_create(&self->npu, NULL, NULL));
}

FIXTURE_TEARDOWN(races)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

TEST_F_TIMEOUT(races, never_give_a_wrong_output, CAMPAIGN_TIMEOUT_S)
{
	struct racer racers[THREADS];
	pthread_t threads[THREADS];
	uint64_t seed = campaign.seed;

	ASSERT_TRUE(world_create(&world, &self->npu));
	end_ns = monotonic_ns() + (int64_t)campaign.length * NS_PER_SECOND;
	for (unsigned int i = 0; i < THREADS; i++) {
		racers[i] = (struct racer){ &world, i, random_next(&seed) };
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, race, &racers[i]));
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	report();
	ASSERT_EQ(0, atomic_load(&world.failures));
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		TH_LOG("%s: %llu", operations[i].name, operations[i].done);
		EXPECT_LT(0, atomic_load(&operations[i].done));
	}
	EXPECT_LT(0, atomic_load(&world.right_from_binding));
	EXPECT_EQ(0, npu_counters(&self->npu).memory_faults);

	world_destroy(&world);
	EXPECT_TRUE(npu_power_off(&self->npu));
	EXPECT_TRUE(eventually(npu_holds_nothing(&self->npu)));
}

int main(int argc, char **argv)
{
	return campaign_parse(&campaign, "SECONDS", argc, argv) ? test_harness_run(1, argv) : 2;
}
