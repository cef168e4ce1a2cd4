// SPDX-License-Identifier: MIT
/*
 * usage: check-rows [--time] [FAMILY]
 * Checks every vector loop against its plain form on seeded random cases, at each level of this
 * processor. With --time it also times each on the sizes of a real model.
 */
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpu.h"
#include "ops/simd/fast.h"
#include "subject.h"
#include "support/random.h"

#define CASES 200
#define TIMED_RUNS 30

typedef struct outcome try_fn(const struct trial *trial);

struct guarded guarded_create(size_t bytes, uint64_t *seed)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), inside = align_up(bytes, page);
	uint8_t *mapping =
		mmap(NULL, inside + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct guarded guarded = { .mapping = mapping, .mapped = inside + 2 * page };

	if (mapping == MAP_FAILED ||
	    (inside && mprotect(mapping + page, inside, PROT_READ | PROT_WRITE)))
		err(1, "cannot map %zu bytes", bytes);
	guarded.data = mapping + page + (random_next(seed) % 4 ? inside - bytes : 0);
	random_fill(seed, guarded.data, bytes);
	return guarded;
}

void guarded_free(struct guarded *guarded)
{
	munmap(guarded->mapping, guarded->mapped);
}

struct outcome observe(const struct trial *trial, void (*run)(void *), void *context,
		       const uint8_t *output, size_t bytes)
{
	struct outcome outcome = { malloc(bytes), bytes, INFINITY };

	if (!outcome.output)
		errx(1, "out of memory");
	for (int i = 0; i < (trial->typical ? TIMED_RUNS : 1); i++) {
		int64_t start = monotonic_ns();

		run(context);
		outcome.ns = fmin(outcome.ns, (double)(monotonic_ns() - start));
	}
	memcpy(outcome.output, output, bytes);
	return outcome;
}

/* Run a case at each level. Returns whether they agree, and each one's time in @ns. */
static bool agree(const char *name, try_fn *attempt, struct trial trial, double *ns)
{
	struct outcome plain = { 0 };
	bool same = true;

	for (trial.level = LEVEL_PLAIN; trial.level < LEVEL_COUNT; trial.level++) {
		struct outcome outcome;

		cpu_set_mask(trial.level == LEVEL_VECTOR ? CPU_ALL_FEATURES : 0);
		outcome = attempt(&trial);
		ns[trial.level] = outcome.ns;
		if (trial.level == LEVEL_PLAIN) {
			plain = outcome;
			continue;
		}
		for (size_t i = 0; same && i < plain.bytes; i++) {
			same = outcome.output[i] == plain.output[i];
			if (!same)
				warnx("%s, seed %" PRIu64 ", %s: byte %zu of %zu is %d, not %d",
				      name, trial.seed, fast_simd_best()->name, i, plain.bytes,
				      outcome.output[i], plain.output[i]);
		}
		free(outcome.output);
	}
	free(plain.output);
	return same;
}

static bool check_family(const char *name, try_fn *attempt, size_t family, bool timed)
{
	double ns[LEVEL_COUNT];
	bool same = true;

	for (uint64_t seed = 0; same && seed < CASES; seed++)
		same = agree(name, attempt, (struct trial){ .family = family, .seed = seed }, ns);
	if (same && timed)
		same = agree(name, attempt, (struct trial){ .family = family, .typical = true },
			     ns);

	printf("%-22s%-7s", name, same ? "ok" : "FAILED");
	for (int level = 0; same && timed && level < LEVEL_COUNT; level++)
		printf("%12.1f", ns[level] / NS_PER_US);
	if (same && timed)
		printf("%8.1fx", ns[LEVEL_PLAIN] / ns[LEVEL_VECTOR]);
	putchar('\n');
	return same;
}

int main(int argc, char **argv)
{
	bool timed = argc > 1 && !strcmp(argv[1], "--time");
	const char *only = argc > 1 + timed ? argv[1 + timed] : NULL, *name;
	unsigned int checked = 0, failed = 0;

	printf("%d cases of each family, on the plain, portable and %s loops%s\n", CASES,
	       fast_simd_best()->name, timed ? "; their times in us, and the gain" : "");
	for (int copies = 0; copies < 2; copies++) {
		for (size_t i = 0; (name = copies ? copy_family(i) : operator_family(i)); i++) {
			if (only && strcmp(only, name) != 0)
				continue;
			failed += !check_family(name, copies ? try_copy : try_operator, i, timed);
			checked++;
		}
	}
	if (!checked)
		errx(2, "usage: check-rows [--time] [FAMILY]");
	return failed != 0;
}
