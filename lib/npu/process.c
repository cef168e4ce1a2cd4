// SPDX-License-Identifier: MIT
#include "npu/process.h"

#include <pthread.h>

static pthread_mutex_t hooks_lock = PTHREAD_MUTEX_INITIALIZER;
static struct process_hook *hooks;

static void lock_hooks(void)
{
	pthread_mutex_lock(&hooks_lock);
}

static void unlock_hooks(void)
{
	pthread_mutex_unlock(&hooks_lock);
}

void process_hook_add(struct process_hook *hook)
{
	lock_hooks();
	hook->next = hooks;
	hook->link = &hooks;
	if (hooks)
		hooks->link = &hook->next;
	hooks = hook;
	unlock_hooks();
}

void process_hook_remove(struct process_hook *hook)
{
	lock_hooks();
	*hook->link = hook->next;
	if (hook->next)
		hook->next->link = hook->link;
	unlock_hooks();
}

static void run_in_child(void)
{
	for (const struct process_hook *hook = hooks; hook; hook = hook->next)
		hook->in_child(hook->owner);
	unlock_hooks();
}

/* Registered before any caller's own handlers, so their locks are taken before ours. */
static __attribute__((constructor(101))) void watch_forks(void)
{
	pthread_atfork(lock_hooks, unlock_hooks, run_in_child);
}

static __attribute__((destructor(101))) void run_at_exit(void)
{
	lock_hooks();
	for (const struct process_hook *hook = hooks; hook; hook = hook->next)
		if (hook->at_exit)
			hook->at_exit(hook->owner);
	unlock_hooks();
}
