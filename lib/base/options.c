// SPDX-License-Identifier: MIT
#include "base/options.h"

#include "base/error.h"
#include "base/util.h"

#define MAX_OPTIONS_BYTES 4096

int options_copy(void *ours, size_t size, size_t first_size, const void *theirs,
		 struct neutron_error *error)
{
	size_t their_size;

	memset(ours, 0, size);
	if (!theirs)
		return 0;

	memcpy(&their_size, theirs, sizeof(their_size));
	if (their_size < first_size || their_size > MAX_OPTIONS_BYTES)
		return failure(error, -EINVAL,
			       "a structure's size field is %zu; set it to the structure's sizeof",
			       their_size);
	for (size_t i = size; i < their_size; i++)
		if (((const uint8_t *)theirs)[i])
			return failure(error, -EINVAL,
				       "an option is set that libneutron " NEUTRON_VERSION
				       " does not know; upgrade the library");
	memcpy(ours, theirs, MIN(size, their_size));
	return 0;
}
