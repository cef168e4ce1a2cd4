// SPDX-License-Identifier: MIT
#include "node.h"

#include <stdlib.h>

#include "format/payload.h"

struct node node_create(struct sample file)
{
	struct neutron_error error;
	struct payload payload;

	setenv("NEUTRON_DEVICE", test_device_name(), 1);
	assert_ok(payload_parse((struct neutron_blob){ file.data, file.size }, 0, 0, &payload,
				&error),
		  &error);
	return (struct node){
		.file = file,
		.config.microcode = payload.microcode.data,
		.config.weights = payload.weights.data,
		.config.kernels = payload.kernels.data,
	};
}

void node_destroy(struct node *node)
{
	free(node->file.data);
}

NeutronModelHandle prepare_sample(struct sample file, uint32_t timeout_seconds)
{
	struct node node = node_create(file);
	NeutronModelHandle handle = NULL;

	node.config.timeoutSeconds = timeout_seconds;
	assert_none(neutronModelPrepare(&node.config, &handle));
	node_destroy(&node);
	return handle;
}
