/* SPDX-License-Identifier: MIT */
#ifndef NPU_THREAD_H
#define NPU_THREAD_H

#include <pthread.h>
#include <stdint.h>

#include <neutron/error.h>

/* Deadlines are on CLOCK_MONOTONIC. */
#define DEADLINE_NOW 0
#define DEADLINE_NEVER INT64_MAX

/* With every signal blocked, so that the application's handlers stay on its own threads. */
int thread_start(pthread_t *thread, void *(*function)(void *), void *argument,
		 struct neutron_error *error);

/* A signal may cut it short. */
void thread_sleep(int64_t duration_ns);

void condition_init(pthread_cond_t *condition);
void condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns);

#endif
