// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/guest/campaign.h"

static bool parse_number(const char *text, uint64_t *number)
{
	char *end;

	*number = strtoull(text, &end, 10);
	return isdigit((unsigned char)text[0]) && !*end;
}

bool campaign_parse(struct campaign *campaign, const char *unit, int argc, char **argv)
{
	const uint64_t least = campaign->length;

	if (argc <= 3 && (argc < 2 || parse_number(argv[1], &campaign->length)) &&
	    (argc < 3 || parse_number(argv[2], &campaign->seed)) && campaign->length >= least)
		return true;
	fprintf(stderr, "usage: %s [%s [SEED]], with at least %llu of the first\n", argv[0], unit,
		(unsigned long long)least);
	return false;
}
