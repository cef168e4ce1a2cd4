// SPDX-License-Identifier: GPL-2.0-only
/* A copy of a job's arguments that outlives the job. */

#include <linux/string_helpers.h>

#include <drm/drm_print.h>

#include "neutron_client.h"
#include "neutron_gem.h"
#include "neutron_job.h"
#include "neutron_record.h"
#include "neutron_vm.h"

#define WORDS_PER_LINE 8

void neutron_record_fill(struct neutron_record *record, const struct neutron_job *job)
{
	const struct neutron_bo *bo = job->mapping->bo;

	record->client_id = job->client->id;
	record->job_id = job->id;
	record->pid = job->pid;
	memcpy(record->comm, job->comm, sizeof(record->comm));
	record->inference = job->inference;
	record->timeout_ms = job->timeout_ms;
	record->buffer_size = bo->base.size;
	record->base = job->mapping->address;
	record->tensors_size = neutron_bo_read(bo, job->inference.tensor_offset, record->tensors,
					       sizeof(record->tensors));
	record->microcode_size = neutron_bo_read(bo, job->inference.microcode_offset,
						 record->microcode, sizeof(record->microcode));
}

static void print_words(struct drm_printer *printer, const char *name, const __le32 *words,
			size_t size)
{
	drm_printf(printer, "%s:", name);
	for (size_t i = 0; i < size / sizeof(*words); i++) {
		if (i % WORDS_PER_LINE == 0)
			drm_printf(printer, "\n  %04zx:", i * sizeof(*words));
		drm_printf(printer, " %08x", le32_to_cpu(words[i]));
	}
	drm_puts(printer, "\n");
}

void neutron_record_print(const struct neutron_record *record, struct drm_printer *printer)
{
	if (!record->job_id)
		return;

	drm_printf(printer, "client: %llu\n", record->client_id);
	drm_printf(printer, "job: %llu\n", record->job_id);
	drm_printf(printer, "pid: %d\n", record->pid);
	drm_printf(printer, "comm: %*pEhp\n", (int)strnlen(record->comm, sizeof(record->comm)),
		   record->comm);
	drm_printf(printer, "timeout_ms: %u\n", record->timeout_ms);
	drm_printf(printer, "buffer_size: %llu\n", record->buffer_size);
	drm_printf(printer, "base: %#llx\n", record->base);
	drm_printf(printer, "tensor_offset: %#x\n", record->inference.tensor_offset);
	drm_printf(printer, "microcode_offset: %#x\n", record->inference.microcode_offset);
	drm_printf(printer, "tensor_count: %u\n", record->inference.tensor_count);
	print_words(printer, "microcode", record->microcode, record->microcode_size);
	print_words(printer, "tensor_array", record->tensors, record->tensors_size);
}
