/* SPDX-License-Identifier: MIT */
/* What libneutron-record.so wrote, as far as it concerns one model. The file is untrusted. */
#ifndef NEUTRONCTL_RECORDING_H
#define NEUTRONCTL_RECORDING_H

#include <neutron/error.h>
#include <neutron/model.h>

#include "format/transfers.h"

#define RECORDING_MAX_BYTES (64 << 20)
#define RECORDING_MAX_GRAPHS 64
#define RECORDING_JOB_BYTES_D 68

enum recorded_blob {
	BLOB_MICROCODE,
	BLOB_WEIGHTS,
	BLOB_KERNELS,
	BLOB_COUNT,
};

struct span {
	uint64_t start, size;
};

/* The first job that ran a graph. */
struct recorded_job {
	uint32_t graph;
	struct microcode microcode; /* the model's */

	uint32_t struct_bytes;
	uint32_t array_offset, tensor_count;
	uint32_t base_control; /* the low bits of the base */
	uint32_t firmware_id;
	struct span inputs, outputs; /* what the kernel was told to sync; may be empty */
	uint64_t base, buffer_bytes;
	struct neutron_blob array;
	struct {
		struct span place; /* empty if it is not known */
		bool is_missing;
		uint64_t changed; /* bytes that differ from the file's */
	} blobs[BLOB_COUNT];

	/* What became of it. */
	int64_t pid, fd;
	bool is_open, array_changed;
	int64_t refusal; /* an errno */
	bool has_state;
	uint32_t status, error_code;
};

struct recording {
	uint64_t job_count, matmul_count;
	uint64_t foreign_count; /* searches that found no graph of the model */
	uint64_t unmapped_count; /* jobs whose base lies in no buffer */
	bool is_cut; /* in the middle of its last line */
	char firmware[52]; /* a name that was loaded, or "" */
	uint32_t graph_count;
	struct recorded_job graphs[RECORDING_MAX_GRAPHS];
};

extern const char *const blob_names[BLOB_COUNT];

/* Fails unless some job ran a graph of @model. Release @recording whatever the outcome. */
int recording_read(struct recording *recording, struct neutron_blob text,
		   const struct neutron_model_info *model, struct neutron_error *error);
void recording_release(struct recording *recording);

#endif
