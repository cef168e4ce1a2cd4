/* SPDX-License-Identifier: MIT */
#ifndef RECORD_BLOBS_H
#define RECORD_BLOBS_H

#include <stdint.h>

#include <neutron/model.h>

struct job_view {
	struct neutron_blob buffer;
	uint64_t address; /* of the buffer, for the device */
	struct neutron_blob array;
	uint32_t microcode_offset;
};

/*
 * Add to the line that is being logged which graph of $NEUTRON_RECORD_MODEL the job runs, where its
 * blobs lie in the buffer, and how they differ from the file's.
 */
void log_blobs(const struct job_view *job);

#endif
