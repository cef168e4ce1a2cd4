/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_CLOCK_H
#define NEUTRONCTL_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_US 1e3
#define NS_PER_MS 1e6
#define NS_PER_SECOND 1e9

static inline uint64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * (uint64_t)NS_PER_SECOND + now.tv_nsec;
}

#endif
