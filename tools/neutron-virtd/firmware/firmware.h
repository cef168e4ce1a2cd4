/* SPDX-License-Identifier: MIT */
/* One virtual NPU, with a thread that plays its firmware. Any thread may steer it. */
#ifndef FIRMWARE_FIRMWARE_H
#define FIRMWARE_FIRMWARE_H

#include <stdbool.h>
#include <stdint.h>

#include <misc/neutron_virt.h>
#include <neutron/error.h>

#include "sim/sim.h"

#define FIRMWARE_IMAGE_NAME "neutron-virt.elf"
#define FIRMWARE_VENDOR_NODE "/dev/neutron0"
#define FIRMWARE_WORST_TIMING \
	(NEUTRON_VIRT_EARLY_DONE | NEUTRON_VIRT_LOST_ERROR | NEUTRON_VIRT_SLOW_SYNC)

/* What FAULT_ERROR reports unless told otherwise, and the FAULTCAUSE values of this firmware. */
#define FIRMWARE_DEFAULT_ERROR 0x1ba02
#define FIRMWARE_CAUSE_MEMORY 0x01
#define FIRMWARE_CAUSE_INJECTED 0x2a

enum job_fault {
	FAULT_NONE,
	FAULT_HANG, /* accepted, never finished */
	FAULT_NO_ACK, /* never accepted */
	FAULT_HALT, /* FAULTCAUSE, with an interrupt */
	FAULT_SILENT_HALT, /* FAULTCAUSE, with none */
	FAULT_ERROR, /* finished, with an error code */
	FAULT_BAD_STATUS, /* an interrupt, with nonsense in MBOX0 */
	FAULT_LOST_IRQ, /* finished well, but no interrupt */
	FAULT_LATE_IRQ, /* finished well; the interrupt follows after late_irq_us */
	FAULT_STRAY_IRQ, /* an interrupt before the work is done, and then the true one */
	FAULT_CORRUPT_OUTPUT, /* finished well, with the first byte of each result inverted */
	FAULT_NO_OUTPUT, /* finished well, with nothing written */
};

enum boot_fault {
	BOOT_NORMAL,
	BOOT_SILENT, /* no handshake */
	BOOT_BAD_HANDSHAKE,
	BOOT_HALT, /* FAULTCAUSE and an interrupt in its place */
};

enum log_fault {
	LOG_NORMAL,
	LOG_ABSENT, /* RINGCTRL is 0 */
	LOG_BAD_GEOMETRY, /* the ring ends outside DTCM */
	LOG_BAD_TAIL,
	LOG_BAD_HEAD,
	LOG_GARBAGE, /* a full ring of bytes that are no text */
};

/* All zeros is a healthy NPU with the firmware of SDK 3.1. */
struct firmware_behaviour {
	uint32_t idle; /* the status that answers RESET: 0, 0xa1, or nonsense */
	bool never_idle; /* RESET gets no answer */
	bool rewrite_resetctrl;
	bool dry_run; /* accept NXP-built microcode, and zero its outputs */
	bool log_jobs; /* a line in the firmware log for each job */
	bool hold; /* accept a job, but do not begin it until this is cleared */
	struct tensor_order order;

	uint32_t job_us; /* the least that a job takes */
	uint32_t boot_us;
	uint32_t reply_us; /* before RUN is acknowledged and before RESET is answered */
	uint32_t late_irq_us;

	/* Counting jobs from the time that the behaviour is set: */
	enum job_fault fault;
	uint32_t fault_after; /* this many are spared first */
	uint32_t fault_every; /* then one in this many is hit; 0 is each */
	uint32_t fault_count; /* until this many were; 0 is no end */
	uint32_t error_code;

	enum boot_fault boot_fault;
	uint32_t boot_fault_count; /* 0 is every boot */

	enum log_fault log_fault; /* from the next boot or line on */

	uint32_t hardware; /* NEUTRON_VIRT_NEEDS_DOORBELL and the flags that follow it */
};

struct firmware_board {
	uint32_t flags; /* NEUTRON_VIRT_PLUG_* */
	const char *target; /* NULL is "virt" */
	const char *image; /* NULL is FIRMWARE_IMAGE_NAME */
	enum neutron_virt_vendor vendor; /* a stand-in for NXP's node takes the driver's place */
};

/* Where a plugged NPU shows. */
struct firmware_paths {
	char name[32]; /* on the platform bus */
	char sysfs[64];
	char node[32]; /* empty while no driver is bound */
};

struct firmware;

int firmware_create(const struct firmware_behaviour *behaviour, struct firmware **result,
		    struct neutron_error *error);
/* Unplugs the NPU first. Accepts NULL. */
void firmware_destroy(struct firmware *firmware);

/* Succeeds whether or not a driver binds. */
int firmware_plug(struct firmware *firmware, const struct firmware_board *board,
		  struct firmware_paths *paths, struct neutron_error *error);
/* Returns once the driver has let go. The counters stay readable. */
void firmware_unplug(struct firmware *firmware);
/* Look the node up again, as after a bind. -ENODEV if there is none. */
int firmware_find_node(struct firmware_paths *paths);

/* A job that is under way keeps its fault and its duration, but heeds @hold. */
int firmware_behave(struct firmware *firmware, const struct firmware_behaviour *behaviour);
/* Change @hold alone; the counts of jobs and faults go on. */
int firmware_hold(struct firmware *firmware, bool hold);
/* These three fail with -ESTALE unless the firmware is up. */
int firmware_raise_interrupt(struct firmware *firmware);
int firmware_halt(struct firmware *firmware);
int firmware_print(struct firmware *firmware, const char *text);

struct neutron_virt_counters firmware_counters(struct firmware *firmware);
int firmware_control_fd(struct firmware *firmware);

#endif
