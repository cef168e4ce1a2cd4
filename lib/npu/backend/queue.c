// SPDX-License-Identifier: MIT
#include "npu/backend/queue.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/clock.h"

struct queued_job {
	struct submission *submission;
	struct queued_job *next;
	pthread_cond_t changed; /* it has ended, or its caller may run it */
	int64_t submit_ns;
	int event_fd;
	bool ended;
};

struct queue {
	struct neutron_device *device;
	queue_run_fn *run;
	pthread_t thread;

	/* It guards the rest, and the jobs' own state. */
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	struct queued_job *first; /* it stays here while it runs */
	struct queued_job **end;
	unsigned int length;
	bool closing;
};

/* As in the driver, a fence that carries an error releases the job too. */
static void wait_for_fences(const struct submission *submission)
{
	for (uint32_t i = 0; i < submission->fence_count; i++) {
		struct pollfd fence = { .fd = submission->fences[i], .events = POLLIN };

		while (poll(&fence, 1, -1) < 0 && errno == EINTR)
			;
	}
}

/* Called with the lock held, which it drops while the job runs. */
static void run_first(struct queue *queue)
{
	struct queued_job *job = queue->first;
	struct submission *submission = job->submission;

	pthread_mutex_unlock(&queue->lock);
	wait_for_fences(submission);
	submission->result = queue->run(queue->device, submission);
	if (submission->device_ns)
		submission->queue_ns = monotonic_ns() - job->submit_ns - submission->device_ns;
	pthread_mutex_lock(&queue->lock);

	queue->length--;
	queue->first = job->next;
	if (!queue->first)
		queue->end = &queue->first;
	else if (queue->first->submission->caller_blocks)
		pthread_cond_signal(&queue->first->changed);
	else
		pthread_cond_signal(&queue->has_work);

	job->ended = true;
	if (job->event_fd >= 0)
		eventfd_write(job->event_fd, 1);
	pthread_cond_signal(&job->changed);
}

static void *run_queue(void *argument)
{
	struct queue *queue = argument;

	pthread_mutex_lock(&queue->lock);
	while (!queue->closing) {
		if (queue->first && !queue->first->submission->caller_blocks)
			run_first(queue);
		else
			pthread_cond_wait(&queue->has_work, &queue->lock);
	}
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

int queue_create(struct neutron_device *device, queue_run_fn *run, struct neutron_error *error)
{
	struct queue *queue = malloc(sizeof(*queue));
	int ret;

	if (!queue)
		return out_of_memory(error);
	*queue = (struct queue){
		.device = device,
		.run = run,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.end = &queue->first,
	};
	ret = thread_start(&queue->thread, run_queue, queue, error);
	if (ret)
		free(queue);
	else
		device->queue = queue;
	return ret;
}

/* No job is left, because each holds a reference to the device. */
void queue_destroy(struct neutron_device *device)
{
	struct queue *queue = device->queue;

	if (queue && !device->inherited) {
		pthread_mutex_lock(&queue->lock);
		queue->closing = true;
		pthread_cond_signal(&queue->has_work);
		pthread_mutex_unlock(&queue->lock);
		pthread_join(queue->thread, NULL);
		pthread_cond_destroy(&queue->has_work);
		pthread_mutex_destroy(&queue->lock);
	}
	free(queue);
}

bool queue_was_empty(const struct neutron_device *device)
{
	return !device->queue->length;
}

int queue_submission_init(struct neutron_device *device, struct submission *submission,
			  struct neutron_error *error)
{
	struct queued_job *job = calloc(1, sizeof(*job));

	if (!job)
		return out_of_memory(error);
	job->submission = submission;
	condition_init(&job->changed);
	submission->state = job;
	return 0;
}

void queue_submission_fini(struct neutron_device *device, struct submission *submission)
{
	struct queued_job *job = submission->state;

	if (!device->inherited)
		pthread_cond_destroy(&job->changed);
	free(job);
}

int queue_submit(struct neutron_device *device, struct submission *submission,
		 struct neutron_error *error)
{
	struct queued_job *job = submission->state;
	struct queue *queue = device->queue;
	bool is_first;

	pthread_mutex_lock(&queue->lock);
	if (queue->length == DEVICE_MAX_QUEUED_JOBS) {
		pthread_mutex_unlock(&queue->lock);
		return submission_finds_no_room(device, error);
	}
	job->next = NULL;
	job->submit_ns = monotonic_ns();
	job->event_fd = -1;
	job->ended = false;
	*queue->end = job;
	queue->end = &job->next;
	is_first = !queue->length++;
	pthread_mutex_unlock(&queue->lock);

	if (is_first && !submission->caller_blocks)
		pthread_cond_signal(&queue->has_work);
	return 0;
}

void queue_notify(struct neutron_device *device, struct submission *submission, int event_fd)
{
	struct queued_job *job = submission->state;

	pthread_mutex_lock(&device->queue->lock);
	job->event_fd = event_fd;
	if (job->ended)
		eventfd_write(event_fd, 1);
	pthread_mutex_unlock(&device->queue->lock);
}

bool queue_wait(struct neutron_device *device, struct submission *submission, int64_t deadline_ns)
{
	struct queued_job *job = submission->state;
	struct queue *queue = device->queue;
	bool ended;

	pthread_mutex_lock(&queue->lock);
	while (!job->ended && monotonic_ns() < deadline_ns) {
		if (submission->caller_blocks && queue->first == job)
			run_first(queue);
		else
			condition_wait(&job->changed, &queue->lock, deadline_ns);
	}
	ended = job->ended;
	pthread_mutex_unlock(&queue->lock);
	return ended;
}
