/* SPDX-License-Identifier: MIT */
/* The stand-in for /dev/neutron0, with one client whose tiny job is ready to run. */
#ifndef SUPPORT_VENDOR_FIXTURE_H
#define SUPPORT_VENDOR_FIXTURE_H

#include "support/guest/npu.h"
#include "support/guest/vendor_client.h"
#include "support/tiny_job.h"

#define VENDOR_RIG_BYTES (1u << 20)

struct vendor_rig {
	struct npu npu;
	enum neutron_virt_vendor generation;
	int node;
	struct client_buffer buffer;
	struct tiny_job plan;
	struct client_job job;
	uint8_t round;
};

/* It has no buffer yet. @behaviour may be NULL. */
int vendor_rig_open(struct vendor_rig *rig, enum neutron_virt_vendor generation,
		    const struct firmware_behaviour *behaviour);
/* Make the buffer and write the job. If @careful, also attach the firmware and sync it all. */
int vendor_rig_prepare(struct vendor_rig *rig, bool careful);
/* As npu_destroy(), and -EBUSY if the stand-in still held anything after the unplug. */
int vendor_rig_destroy(struct vendor_rig *rig);

/* With a new input. Returns the job's descriptor. */
int vendor_rig_submit(struct vendor_rig *rig);
bool vendor_rig_is_right(const struct vendor_rig *rig);
/* One whole inference: 0, or -EBADMSG for a wrong status or output. */
int vendor_rig_run(struct vendor_rig *rig);

/* How long the stand-in waits for the firmware. vendor_rig_open() sets PATIENCE_MS. */
int vendor_set_timeout(unsigned int ms);

#endif
