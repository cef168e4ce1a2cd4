// SPDX-License-Identifier: MIT
/* The calls that involve no model. */
#include <stdlib.h>

#include "compat/compat.h"

NeutronError neutronSuspend(void)
{
	return ENONE;
}

NeutronError neutronResume(void)
{
	return ENONE;
}

NeutronError neutronSetConfig(NeutronConfig *config)
{
	return ENONE;
}

NeutronSdkVersion neutronGetSdkVersion(void)
{
	NeutronSdkVersion version = { .hashString = "libneutron" };
	char *rest;

	version.major = strtoul(neutron_version(), &rest, 10);
	version.minor = strtoul(rest + 1, &rest, 10);
	version.patch = strtoul(rest + 1, &rest, 10);
	return version;
}

void *neutronMemAlloc(size_t alignment, size_t size)
{
	void *memory;

	if (alignment & (alignment - 1))
		return NULL;
	if (alignment < _Alignof(max_align_t))
		alignment = _Alignof(max_align_t);
	return posix_memalign(&memory, alignment, size) ? NULL : memory;
}

void neutronMemFree(void *ptr)
{
	free(ptr);
}
