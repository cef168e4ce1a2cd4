/* SPDX-License-Identifier: MIT */
#ifndef NPU_PROCESS_H
#define NPU_PROCESS_H

/*
 * What an object must do when its process forks or exits. The list of these hooks is the library's
 * only global state. A hook must not add or remove one.
 */
struct process_hook {
	/* Runs in each descendant, before fork() returns there. It may not take a lock. */
	void (*in_child)(void *owner);
	/* Optional. Other threads may still be using the owner. */
	void (*at_exit)(void *owner);
	void *owner;

	struct process_hook *next;
	struct process_hook **link;
};

void process_hook_add(struct process_hook *hook);
void process_hook_remove(struct process_hook *hook);

#endif
