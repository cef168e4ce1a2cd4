// SPDX-License-Identifier: MIT
#include "npu/thread.h"

#include <signal.h>

#include "base/clock.h"
#include "base/error.h"

static struct timespec to_timespec(int64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

int thread_start(pthread_t *thread, void *(*function)(void *), void *argument,
		 struct neutron_error *error)
{
	sigset_t all, previous;
	int ret;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	ret = pthread_create(thread, NULL, function, argument);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	errno = ret;
	return ret ? failure(error, -ret, "cannot start a thread for the device: %m") : 0;
}

void thread_sleep(int64_t duration_ns)
{
	struct timespec duration = to_timespec(duration_ns);

	nanosleep(&duration, NULL);
}

void condition_init(pthread_cond_t *condition)
{
	pthread_condattr_t monotonic;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &monotonic);
	pthread_condattr_destroy(&monotonic);
}

void condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns)
{
	struct timespec deadline = to_timespec(deadline_ns);

	if (deadline_ns == DEADLINE_NEVER)
		pthread_cond_wait(condition, lock);
	else
		pthread_cond_timedwait(condition, lock, &deadline);
}
