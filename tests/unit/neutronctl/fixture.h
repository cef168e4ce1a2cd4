/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_FIXTURE_H
#define NEUTRONCTL_FIXTURE_H

#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "support/test.h"

/* Written by make_files.py. */
#define FILES "tests/unit/neutronctl/files/"

static inline uint8_t *read_fixture(const char *name, const char *suffix, size_t *size)
{
	char path[128];

	snprintf(path, sizeof(path), FILES "%s%s", name, suffix);
	return read_file(path, size);
}

#endif
