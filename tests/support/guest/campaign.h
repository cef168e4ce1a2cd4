/* SPDX-License-Identifier: MIT */
/* The command line of a seeded test that can be made to run longer. */
#ifndef SUPPORT_CAMPAIGN_H
#define SUPPORT_CAMPAIGN_H

#include <stdbool.h>
#include <stdint.h>

/* For the harness: a long campaign has limits of its own, on each step. */
#define CAMPAIGN_TIMEOUT_S (7 * 24 * 3600)

struct campaign {
	uint64_t length;
	uint64_t seed;
};

/* PROGRAM [LENGTH [SEED]], where the length counts @unit. Prints the usage if that is not it. */
bool campaign_parse(struct campaign *campaign, const char *unit, int argc, char **argv);

#endif
