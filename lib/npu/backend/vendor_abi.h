/* SPDX-License-Identifier: MIT */
/* The ioctls of NXP's driver, in its generation D. All are declared write-only, as there. */
#ifndef NPU_BACKEND_VENDOR_ABI_H
#define NPU_BACKEND_VENDOR_ABI_H

#include <stdint.h>
#include <sys/ioctl.h>

struct vendor_buffer_create {
	uint32_t size;
	uint32_t pad;
	uint64_t address; /* out */
};

struct vendor_job {
	uint32_t tensor_array_offset;
	uint32_t microcode_offset;
	uint32_t tensor_count;
	uint32_t unused;
	uint32_t base_low;
	uint32_t base_high;
	uint32_t firmware_id;
	uint32_t buffer_fd;
	uint32_t clean_offset; /* this range is written back from the cache when the job starts */
	uint32_t clean_size;
	uint32_t invalidate_offset; /* and this one is dropped from it when the job ends */
	uint32_t invalidate_size;
	uint32_t reserved[5];
};

enum vendor_status {
	VENDOR_PENDING,
	VENDOR_RUNNING,
	VENDOR_DONE, /* with or without an error of the firmware */
	VENDOR_NOT_STARTED,
};

struct vendor_job_state {
	uint32_t status;
	uint32_t error_code;
};

struct vendor_firmware_load {
	uint32_t buffer_fd;
	uint32_t pad;
	uint64_t data_offset;
	char name[56]; /* 50 bytes and padding; empty for NeutronFirmware.elf */
};

enum vendor_direction {
	VENDOR_TO_DEVICE,
	VENDOR_TO_CPU,
};

struct vendor_cache_sync {
	int32_t buffer_fd;
	uint32_t offset;
	uint32_t size;
	uint32_t direction;
};

#define VENDOR_BUFFER_CREATE _IOW(1, 7, struct vendor_buffer_create)
#define VENDOR_INFERENCE_CREATE _IOW(1, 8, struct vendor_job)
#define VENDOR_INFERENCE_STATE _IOW(1, 10, struct vendor_job_state) /* on the job's descriptor */
#define VENDOR_FIRMWARE_LOAD _IOW(1, 12, struct vendor_firmware_load)
#define VENDOR_CACHE_SYNC _IOW(1, 13, struct vendor_cache_sync)

_Static_assert(sizeof(struct vendor_job) == 68 && sizeof(struct vendor_firmware_load) == 72,
	       "the sizes are part of the ioctl numbers");

/* A base's low 20 bits are control fields. NXP's library opens the window to its widest. */
#define VENDOR_BASE_ALIGNMENT (UINT64_C(1) << 20)
#define VENDOR_BASE_CONTROL 0x1ff00
#define VENDOR_ADDRESS_LIMIT (UINT64_C(1) << 48)

/* What firmware 3.2 leaves in the mailbox between jobs, where the error code was. */
#define VENDOR_IDLE_CODE 0xa1

#endif
