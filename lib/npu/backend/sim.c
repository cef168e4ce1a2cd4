// SPDX-License-Identifier: MIT
/* The device "sim": one thread runs the queue through the interpreter, and another times it. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "format/limits.h"
#include "format/target.h"
#include "npu/backend/backend.h"
#include "sim/sim.h"

#define MAX_TIMEOUT_MS (3600 * 1000)

struct queued_job {
	struct submission *submission;
	struct queued_job *next;
	int64_t submit_ns;
	int event_fd;
	bool ended;
};

struct sim_device {
	const struct neutron_device *device;
	struct sim *interpreter;
	pthread_t threads[2];
	unsigned int thread_count;
	atomic_bool cancel;

	/* It guards the rest, and the jobs' own state. */
	pthread_mutex_t lock;
	pthread_cond_t job_queued;
	pthread_cond_t job_ended;
	pthread_cond_t deadline_moved;
	struct queued_job *queue;
	struct queued_job **queue_end;
	int64_t deadline_ns;
	bool closing;
};

static void wait_until(struct sim_device *sim, pthread_cond_t *condition, int64_t deadline_ns)
{
	struct timespec deadline = { (time_t)(deadline_ns / NS_PER_SECOND),
				     (long)(deadline_ns % NS_PER_SECOND) };

	if (deadline_ns == DEADLINE_NEVER)
		pthread_cond_wait(condition, &sim->lock);
	else
		pthread_cond_timedwait(condition, &sim->lock, &deadline);
}

static int interpret(struct sim_device *sim, struct submission *submission)
{
	struct sim_job job = {
		.memory = { .base = submission->buffer->data, .size = submission->buffer->size },
		.tensor_array_offset = submission->tensor_array_offset,
		.microcode_offset = submission->microcode_offset,
		.tensor_count = submission->tensor_count,
		.order = &sim->device->order,
		.dry_run = sim->device->allows_dry_run,
		.cancel = &sim->cancel,
	};
	struct neutron_error detail;
	enum sim_status status = sim_run(sim->interpreter, &job, &detail);

	if (status == SIM_CANCELLED)
		return submission_timed_out(submission);
	return status == SIM_OK ? 0 : submission_refused(submission, status, detail.message);
}

/* Called with the lock held, which it drops while the job runs. */
static void run_first(struct sim_device *sim)
{
	struct queued_job *job = sim->queue;
	struct submission *submission = job->submission;
	int64_t start_ns = monotonic_ns();

	sim->queue = job->next;
	if (!sim->queue)
		sim->queue_end = &sim->queue;
	atomic_store(&sim->cancel, false);
	sim->deadline_ns = start_ns + submission->timeout_ms * NS_PER_MS;
	pthread_cond_signal(&sim->deadline_moved);
	pthread_mutex_unlock(&sim->lock);

	submission->result = interpret(sim, submission);
	submission->queue_ns = start_ns - job->submit_ns;
	submission->device_ns = monotonic_ns() - start_ns;

	pthread_mutex_lock(&sim->lock);
	sim->deadline_ns = DEADLINE_NEVER;
	job->ended = true;
	if (job->event_fd >= 0)
		eventfd_write(job->event_fd, 1);
	pthread_cond_broadcast(&sim->job_ended);
}

static void *run_queue(void *argument)
{
	struct sim_device *sim = argument;

	pthread_mutex_lock(&sim->lock);
	while (!sim->closing) {
		if (sim->queue)
			run_first(sim);
		else
			pthread_cond_wait(&sim->job_queued, &sim->lock);
	}
	pthread_mutex_unlock(&sim->lock);
	return NULL;
}

static void *watch_deadline(void *argument)
{
	struct sim_device *sim = argument;

	pthread_mutex_lock(&sim->lock);
	while (!sim->closing) {
		if (monotonic_ns() >= sim->deadline_ns) {
			atomic_store(&sim->cancel, true);
			sim->deadline_ns = DEADLINE_NEVER;
		}
		wait_until(sim, &sim->deadline_moved, sim->deadline_ns);
	}
	pthread_mutex_unlock(&sim->lock);
	return NULL;
}

/* No job is left, because each holds a reference to the device. */
static void sim_close(struct neutron_device *device)
{
	struct sim_device *sim = device->state;

	pthread_mutex_lock(&sim->lock);
	sim->closing = true;
	pthread_cond_signal(&sim->job_queued);
	pthread_cond_signal(&sim->deadline_moved);
	pthread_mutex_unlock(&sim->lock);
	for (unsigned int i = 0; i < sim->thread_count; i++)
		pthread_join(sim->threads[i], NULL);

	pthread_cond_destroy(&sim->job_queued);
	pthread_cond_destroy(&sim->job_ended);
	pthread_cond_destroy(&sim->deadline_moved);
	pthread_mutex_destroy(&sim->lock);
	sim_destroy(sim->interpreter);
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

static int sim_submission_init(struct neutron_device *device, struct submission *submission,
			       struct neutron_error *error)
{
	submission->state = malloc(sizeof(struct queued_job));
	return submission->state ? 0 : out_of_memory(error);
}

static void sim_submission_fini(struct neutron_device *device, struct submission *submission)
{
	free(submission->state);
}

static int sim_submit(struct neutron_device *device, struct submission *submission,
		      struct neutron_error *error)
{
	struct queued_job *job = submission->state;
	struct sim_device *sim = device->state;

	*job = (struct queued_job){
		.submission = submission,
		.submit_ns = monotonic_ns(),
		.event_fd = -1,
	};
	pthread_mutex_lock(&sim->lock);
	*sim->queue_end = job;
	sim->queue_end = &job->next;
	pthread_mutex_unlock(&sim->lock);
	pthread_cond_signal(&sim->job_queued);
	return 0;
}

static void sim_notify(struct neutron_device *device, struct submission *submission, int event_fd)
{
	struct queued_job *job = submission->state;
	struct sim_device *sim = device->state;

	pthread_mutex_lock(&sim->lock);
	job->event_fd = event_fd;
	if (job->ended)
		eventfd_write(event_fd, 1);
	pthread_mutex_unlock(&sim->lock);
}

static bool sim_wait(struct neutron_device *device, struct submission *submission,
		     int64_t deadline_ns)
{
	const struct queued_job *job = submission->state;
	struct sim_device *sim = device->state;
	bool ended;

	pthread_mutex_lock(&sim->lock);
	while (!job->ended && monotonic_ns() < deadline_ns)
		wait_until(sim, &sim->job_ended, deadline_ns);
	ended = job->ended;
	pthread_mutex_unlock(&sim->lock);
	return ended;
}

static const struct backend sim_backend = {
	.close = sim_close,
	.buffer_create = sim_buffer_create,
	.buffer_destroy = sim_buffer_destroy,
	.submission_init = sim_submission_init,
	.submission_fini = sim_submission_fini,
	.submit = sim_submit,
	.notify = sim_notify,
	.wait = sim_wait,
};

static void init_queue(struct sim_device *sim)
{
	pthread_condattr_t monotonic;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&sim->job_queued, &monotonic);
	pthread_cond_init(&sim->job_ended, &monotonic);
	pthread_cond_init(&sim->deadline_moved, &monotonic);
	pthread_condattr_destroy(&monotonic);
	pthread_mutex_init(&sim->lock, NULL);
	sim->queue_end = &sim->queue;
	sim->deadline_ns = DEADLINE_NEVER;
}

/* With every signal blocked, so that the application's handlers stay on its own threads. */
static int start_thread(struct sim_device *sim, void *(*function)(void *),
			struct neutron_error *error)
{
	sigset_t all, previous;
	int ret;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	ret = pthread_create(&sim->threads[sim->thread_count], NULL, function, sim);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	if (ret) {
		errno = ret;
		return failure(error, -ret, "cannot start a thread for the device sim: %m");
	}
	sim->thread_count++;
	return 0;
}

int sim_backend_open(struct neutron_device *device, struct neutron_error *error)
{
	struct sim_device *sim = calloc(1, sizeof(*sim));
	int ret;

	if (!sim)
		return out_of_memory(error);
	sim->device = device;
	sim->interpreter = sim_create();
	if (!sim->interpreter) {
		free(sim);
		return out_of_memory(error);
	}
	init_queue(sim);

	device->backend = &sim_backend;
	device->state = sim;
	device->info = (struct neutron_device_info){
		.target = TARGET_VIRT,
		.fd = -1,
		.max_timeout_ms = MAX_TIMEOUT_MS,
		.max_buffer_bytes = LIMIT_JOB_BUFFER_BYTES,
	};
	ret = start_thread(sim, run_queue, error) ?: start_thread(sim, watch_deadline, error);
	if (ret)
		sim_close(device);
	return ret;
}
