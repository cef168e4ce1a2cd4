/* SPDX-License-Identifier: MIT */
/* The job interpreter: what the firmware does on RUN. All of a job's memory is untrusted. */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

#include "format/tensor_array.h"
#include "sim/isa.h"

/* NXP's encoding: the firmware's component number, a category and a code. */
#define SIM_STATUS(category, code) (2 | (category) << 3 | (code) << 8)

enum sim_status {
	SIM_OK = 0,
	SIM_CANCELLED = SIM_STATUS(0, 1),
	SIM_NO_MEMORY = SIM_STATUS(0, 2),
	SIM_BAD_TENSOR_COUNT = SIM_STATUS(0, 3),
	SIM_BAD_HEADER = SIM_STATUS(1, 1),
	SIM_FOREIGN_MICROCODE = SIM_STATUS(1, 2),
	SIM_BAD_VERSION = SIM_STATUS(1, 3),
	SIM_BAD_INSTRUCTION = SIM_STATUS(1, 4),
	SIM_OVER_LIMIT = SIM_STATUS(1, 5),
	/* An operand lies outside the size that the header gives its space. */
	SIM_OPERAND_OVERFLOW = SIM_STATUS(2, 1),
	/* In a replay, the tensor array puts what is written on top of something else. */
	SIM_OVERWRITE = SIM_STATUS(2, 2),
	/* A region lies outside the job's memory, or a callback of struct sim_memory failed. */
	SIM_MEMORY_FAULT = SIM_STATUS(5, 1),
	/* A replay reads what the CPU has written but not synced. */
	SIM_NOT_SYNCED = SIM_STATUS(5, 2),
};

enum sim_access {
	SIM_READ,
	SIM_READ_SYNCED, /* gives -ENODATA if the CPU sees other bytes */
	SIM_WRITE_ZEROS,
};

/*
 * The job's memory, addressed by offsets from the buffer's base. Either set @base and @size, or
 * set @map. A job maps each region once (the microcode twice: its header, then all of it), so at
 * most SIM_MAX_REGIONS, and never an empty one.
 */
struct sim_memory {
	void *base;
	size_t size;

	/* The region's present bytes, in place or copied, valid until sim_run() returns; or NULL. */
	void *(*map)(void *cookie, uint32_t offset, uint32_t size, bool writable);
	/* Optional. Called for each writable region once the program has run. 0 on success. */
	int (*write_back)(void *cookie, uint32_t offset, uint32_t size, const void *data);
	/* One transfer of a replay, for memory with @map. A read goes to @data unless that is NULL. */
	int (*transfer)(void *cookie, uint32_t offset, uint32_t size, enum sim_access access,
			void *data);
	void *cookie;
};

#define SIM_MAX_REGIONS 520

struct sim_job {
	struct sim_memory memory;

	/* The arguments of the RUN command. */
	uint32_t tensor_array_offset;
	uint32_t microcode_offset;
	uint32_t tensor_count;

	const struct tensor_order *order; /* NULL for the default */
	/* @order is only what the host was told, so transfer records keep their own numbers. */
	bool order_is_a_guess;
	/*
	 * Accept NXP-built microcode: check its header, replay its transfers, map every region and
	 * zero the outputs. Microcode for virt runs as usual.
	 */
	bool dry_run;
	/* Optional. Another thread sets it to end the job soon, with SIM_CANCELLED. */
	const atomic_bool *cancel;
};

/* Runs one job at a time. It keeps its working memory, so repeating a job allocates nothing. */
struct sim;

/* NULL when out of memory. */
struct sim *sim_create(void);
void sim_destroy(struct sim *sim);

/*
 * Returns the firmware's error code, and explains any but SIM_OK in @error.
 *
 * A profile area gets one record for each instruction that fits, and zeros after them. A record is
 * a start and a stop event: u8 event (1 start, 2 stop), u8 6, u8 enum isa_opcode, u8 0, then u32
 * nanoseconds since the first instruction, which wrap.
 */
enum sim_status sim_run(struct sim *sim, const struct sim_job *job, struct neutron_error *error);

#endif
