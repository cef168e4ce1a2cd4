// SPDX-License-Identifier: MIT
/* The device "sim": the interpreter behind the library's queue, and a thread that times it. */
#include <stdlib.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "format/limits.h"
#include "format/target.h"
#include "npu/backend/queue.h"
#include "sim/sim.h"

struct sim_device {
	const struct neutron_device *device;
	struct sim *interpreter;
	pthread_t watchdog;
	atomic_bool cancel;

	/* It guards the rest. */
	pthread_mutex_t lock;
	pthread_cond_t wake_early;
	int64_t deadline_ns; /* of the running job */
	int64_t wake_ns; /* when the watchdog looks next */
	bool closing;
};

static int interpret(struct sim_device *sim, struct submission *submission)
{
	struct sim_job job = {
		.memory = { .base = submission->buffer->data, .size = submission->buffer->size },
		.tensor_array_offset = submission->tensor_array_offset,
		.microcode_offset = submission->microcode_offset,
		.tensor_count = submission->tensor_count,
		.order = &sim->device->order,
		.order_is_a_guess = true,
		.dry_run = sim->device->allows_dry_run,
		.cancel = &sim->cancel,
	};
	struct neutron_error detail;
	enum sim_status status = sim_run(sim->interpreter, &job, &detail);

	if (status == SIM_CANCELLED)
		return submission_timed_out(submission);
	return status == SIM_OK ? 0 : submission_refused(submission, status, detail.message);
}

static void set_deadline(struct sim_device *sim, int64_t deadline_ns)
{
	pthread_mutex_lock(&sim->lock);
	atomic_store(&sim->cancel, false);
	sim->deadline_ns = deadline_ns;
	if (deadline_ns < sim->wake_ns) {
		sim->wake_ns = deadline_ns;
		pthread_cond_signal(&sim->wake_early);
	}
	pthread_mutex_unlock(&sim->lock);
}

static int run_job(struct neutron_device *device, struct submission *submission)
{
	struct sim_device *sim = device->state;
	int64_t start_ns = monotonic_ns();
	int ret;

	set_deadline(sim, start_ns + submission->timeout_ms * NS_PER_MS);
	ret = interpret(sim, submission);
	set_deadline(sim, DEADLINE_NEVER);
	submission->device_ns = monotonic_ns() - start_ns;
	return ret;
}

/* It sleeps through to an old job's deadline, so that a stream of jobs need not wake it. */
static void *watch_deadline(void *argument)
{
	struct sim_device *sim = argument;

	pthread_mutex_lock(&sim->lock);
	while (!sim->closing) {
		int64_t now_ns = monotonic_ns();

		if (now_ns >= sim->deadline_ns) {
			atomic_store(&sim->cancel, true);
			sim->deadline_ns = DEADLINE_NEVER;
		}
		if (now_ns >= sim->wake_ns)
			sim->wake_ns = sim->deadline_ns;
		condition_wait(&sim->wake_early, &sim->lock, sim->wake_ns);
	}
	pthread_mutex_unlock(&sim->lock);
	return NULL;
}

static void stop_watchdog(struct sim_device *sim)
{
	pthread_mutex_lock(&sim->lock);
	sim->closing = true;
	pthread_cond_signal(&sim->wake_early);
	pthread_mutex_unlock(&sim->lock);
	pthread_join(sim->watchdog, NULL);
	pthread_cond_destroy(&sim->wake_early);
	pthread_mutex_destroy(&sim->lock);
}

static void sim_close(struct neutron_device *device)
{
	struct sim_device *sim = device->state;

	if (!device->inherited)
		stop_watchdog(sim);
	/* A fork may have caught the interpreter halfway through replacing its memory. */
	if (!device->inherited || queue_was_empty(device))
		sim_destroy(sim->interpreter);
	queue_destroy(device);
	free(sim);
}

static int sim_buffer_create(struct neutron_device *device, struct buffer *buffer,
			     struct neutron_error *error)
{
	buffer->data = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	if (buffer->data == MAP_FAILED)
		return failure(error, -ENOMEM, "no memory for a job buffer of %zu MiB",
			       buffer->size >> 20);
	return 0;
}

static void sim_buffer_destroy(struct neutron_device *device, const struct buffer *buffer)
{
	munmap(buffer->data, buffer->size);
}

static const struct backend sim_backend = {
	.close = sim_close,
	.buffer_create = sim_buffer_create,
	.buffer_destroy = sim_buffer_destroy,
	QUEUE_OPERATIONS,
};

int sim_backend_open(struct neutron_device *device, struct neutron_error *error)
{
	struct sim_device *sim = malloc(sizeof(*sim));
	int ret;

	if (!sim)
		return out_of_memory(error);
	*sim = (struct sim_device){
		.device = device,
		.interpreter = sim_create(),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.deadline_ns = DEADLINE_NEVER,
		.wake_ns = DEADLINE_NEVER,
	};
	condition_init(&sim->wake_early);
	ret = sim->interpreter ? thread_start(&sim->watchdog, watch_deadline, sim, error) :
				 out_of_memory(error);
	if (ret) {
		sim_destroy(sim->interpreter);
		free(sim);
		return ret;
	}

	device->backend = &sim_backend;
	device->state = sim;
	device->info = (struct neutron_device_info){
		.target = TARGET_VIRT,
		.fd = -1,
		.max_timeout_ms = DEVICE_MAX_TIMEOUT_MS,
		.max_buffer_bytes = LIMIT_JOB_BUFFER_BYTES,
		.is_virtual = true,
		.interface = NEUTRON_INTERFACE_SIM,
	};
	ret = queue_create(device, run_job, error);
	if (ret)
		sim_close(device);
	return ret;
}
