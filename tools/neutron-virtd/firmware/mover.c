// SPDX-License-Identifier: MIT
/* The data mover: it copies a job's regions in, and its results out, through the IOMMU. */
#include <errno.h>
#include <stdlib.h>

#include "firmware/internal.h"

/* Regions may overlap, so a small buffer could otherwise claim any amount. */
#define MOVER_MAX_BYTES (2ULL << 30)
#define MOVER_KEPT_BYTES (256ULL << 20)
#define MOVER_PIECE_BYTES (32 << 10)

static int grow(struct firmware *firmware, uint32_t offset, uint32_t size)
{
	struct data_mover *mover = &firmware->mover;
	typeof(&mover->regions[0]) region = &mover->regions[mover->used];
	uint8_t last;
	int ret;

	/* Nothing is allocated for a region that is not there. */
	if (size - 1 > UINT32_MAX - offset)
		return -ENXIO;
	ret = control_read(firmware, NEUTRON_VIRT_SPACE_JOB, offset + size - 1, &last, 1);
	if (ret)
		return ret;

	free(region->data);
	mover->held -= region->capacity;
	region->data = mover->held + size <= MOVER_MAX_BYTES ? malloc(size) : NULL;
	region->capacity = region->data ? size : 0;
	mover->held += region->capacity;
	return region->data ? 0 : -ENOMEM;
}

static void *fetch(void *cookie, uint32_t offset, uint32_t size, bool writable)
{
	struct firmware *firmware = cookie;
	struct data_mover *mover = &firmware->mover;

	if (mover->used == ARRAY_SIZE(mover->regions))
		mover->failure = -ENOMEM;
	else if (size > mover->regions[mover->used].capacity)
		mover->failure = grow(firmware, offset, size);
	if (!mover->failure)
		mover->failure = control_read(firmware, NEUTRON_VIRT_SPACE_JOB, offset,
					      mover->regions[mover->used].data, size);
	return mover->failure ? NULL : mover->regions[mover->used++].data;
}

static int store(void *cookie, uint32_t offset, uint32_t size, const void *data)
{
	struct firmware *firmware = cookie;
	struct data_mover *mover = &firmware->mover;
	const uint8_t inverted = ~*(const uint8_t *)data;

	if (mover->fault == FAULT_NO_OUTPUT)
		return 0;
	mover->failure = control_write(firmware, NEUTRON_VIRT_SPACE_JOB, offset, data, size);
	if (!mover->failure && mover->fault == FAULT_CORRUPT_OUTPUT)
		mover->failure =
			control_write(firmware, NEUTRON_VIRT_SPACE_JOB, offset, &inverted, 1);
	return mover->failure;
}

static int transfer(void *cookie, uint32_t offset, uint32_t size, enum sim_access access,
		    void *data)
{
	const uint32_t space =
		access == SIM_READ_SYNCED ? NEUTRON_VIRT_SPACE_SYNCED_JOB : NEUTRON_VIRT_SPACE_JOB;
	struct firmware *firmware = cookie;
	uint8_t piece[MOVER_PIECE_BYTES];
	int ret = 0;

	if (access == SIM_WRITE_ZEROS)
		memset(piece, 0, MIN(size, sizeof(piece)));
	for (uint32_t done = 0, part; !ret && done < size; done += part) {
		part = MIN(size - done, sizeof(piece));
		if (access != SIM_WRITE_ZEROS)
			ret = control_read(firmware, space, offset + done,
					   data ? (uint8_t *)data + done : piece, part);
		else if (firmware->mover.fault != FAULT_NO_OUTPUT)
			ret = control_write(firmware, space, offset + done, piece, part);
	}
	firmware->mover.failure = ret;
	return ret;
}

struct sim_memory mover_begin(struct firmware *firmware, enum job_fault fault)
{
	struct data_mover *mover = &firmware->mover;

	if (mover->held > MOVER_KEPT_BYTES)
		mover_release(mover);
	mover->used = 0;
	mover->failure = 0;
	mover->fault = fault;
	return (struct sim_memory){
		.map = fetch, .write_back = store, .transfer = transfer, .cookie = firmware
	};
}

void mover_release(struct data_mover *mover)
{
	for (size_t i = 0; i < ARRAY_SIZE(mover->regions); i++)
		free(mover->regions[i].data);
	memset(mover, 0, sizeof(*mover));
}
