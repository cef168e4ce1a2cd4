/* SPDX-License-Identifier: MIT */
#ifndef FIRMWARE_INTERNAL_H
#define FIRMWARE_INTERNAL_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/util.h"
#include "firmware/firmware.h"
#include "firmware/protocol.h"

#define NEVER INT64_MAX

/* Copies of the regions of a job, as the data mover makes them. The buffers outlive the job. */
struct data_mover {
	struct {
		uint8_t *data;
		size_t capacity;
	} regions[SIM_MAX_REGIONS];
	unsigned int used;
	uint64_t held; /* the capacities together */
	int failure;
	enum job_fault fault;
};

struct firmware {
	int control;
	int wakeup; /* an eventfd: the behaviour has changed, or it is time to quit */
	const atomic_bool *stopped; /* the control node's page */
	pthread_t thread;
	bool has_thread;
	sem_t thread_is_ready;
	atomic_bool quit;
	atomic_uint epoch;
	atomic_bool up;

	pthread_mutex_t lock; /* for the next four members */
	struct firmware_behaviour behaviour;
	uint32_t jobs_seen, faults_made, boot_faults_made;

	pthread_mutex_t log_lock;
	uint32_t log_tail;

	/* The thread's own. */
	int64_t late_irq_at;
	struct sim *sim;
	struct data_mover mover;
};

struct register_write {
	uint32_t offset, value;
};

/* control.c: the control node. Failures are negative errnos, and -ESTALE after a stop. */
int control_call(struct firmware *firmware, unsigned long request, void *argument);
int control_read(struct firmware *firmware, uint32_t space, uint32_t address, void *data,
		 uint32_t size);
int control_write(struct firmware *firmware, uint32_t space, uint32_t address, const void *data,
		  uint32_t size);
int control_set_all(struct firmware *firmware, const struct register_write *writes, size_t count);
#define control_set(firmware, ...)                                                \
	control_set_all(firmware, (const struct register_write[]){ __VA_ARGS__ }, \
			ARRAY_SIZE(((const struct register_write[]){ __VA_ARGS__ })))

/* wait.c */
int64_t wait_deadline(uint32_t microseconds);
/* Until an event is there to fetch. These three return false when it is time to quit. */
bool wait_for_event(struct firmware *firmware);
/* These two return false at a stop as well. */
bool wait_until(struct firmware *firmware, int64_t deadline);
bool wait_while_held(struct firmware *firmware);

/* behaviour.c */
struct firmware_behaviour behaviour_now(struct firmware *firmware);
/* With .fault, or .boot_fault, cleared unless it is this one's turn. */
struct firmware_behaviour behaviour_for_job(struct firmware *firmware);
struct firmware_behaviour behaviour_for_boot(struct firmware *firmware);

/* boot.c */
void boot_firmware(struct firmware *firmware);

/* mailbox.c */
void mailbox_serve(struct firmware *firmware, const struct neutron_virt_event *event);
void mailbox_halt(struct firmware *firmware, uint32_t cause, bool interrupt);

/* mover.c */
struct sim_memory mover_begin(struct firmware *firmware, enum job_fault fault);
void mover_release(struct data_mover *mover);

/* log.c */
void log_begin(struct firmware *firmware);
void log_line(struct firmware *firmware, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
