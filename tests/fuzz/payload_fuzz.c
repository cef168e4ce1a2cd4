// SPDX-License-Identifier: MIT
/* The payload and microcode headers: whatever parses must survive being composed again. */
#include <stdlib.h>

#include "base/util.h"
#include "format/payload.h"
#include "support/sample_graphs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool same_blob(struct neutron_blob a, struct neutron_blob b)
{
	return a.size == b.size && !memcmp(a.data, b.data, a.size);
}

static bool same_tensors(const struct payload_tensors *a, const struct payload_tensors *b)
{
	return a->count == b->count && !memcmp(a->formats, b->formats, a->count) &&
	       !memcmp(a->map, b->map, a->count);
}

static void round_trip(struct neutron_blob blob, enum neutron_payload_variant variant)
{
	struct payload first, second;
	uint8_t *composed;
	size_t size;

	if (payload_parse(blob, 0, variant, &first, NULL))
		return;
	size = payload_composed_bytes(&first);
	composed = malloc(size);
	payload_compose(&first, composed);
	if (payload_parse((struct neutron_blob){ composed, size }, 0, NEUTRON_PAYLOAD_C, &second,
			  NULL) ||
	    !same_tensors(&first.inputs, &second.inputs) ||
	    !same_tensors(&first.outputs, &second.outputs) ||
	    !same_blob(first.microcode, second.microcode) ||
	    !same_blob(first.weights, second.weights))
		abort();
	free(composed);
}

/* The input is a patch for a valid payload too, because the size rule is hard to hit by chance. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct sample valid;
	uint8_t *patched;

	if (!valid.data)
		valid = sample_mixer();
	patched = malloc(valid.size);
	memcpy(patched, valid.data, valid.size);
	for (size_t i = 0; i + 1 < MIN(size, 64); i += 2)
		patched[data[i]] = data[i + 1];

	for (int variant = NEUTRON_PAYLOAD_AUTO; variant <= NEUTRON_PAYLOAD_B; variant++) {
		round_trip((struct neutron_blob){ data, size }, variant);
		round_trip((struct neutron_blob){ patched, valid.size }, variant);
	}
	free(patched);
	return 0;
}
