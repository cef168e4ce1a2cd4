// SPDX-License-Identifier: MIT
#include "neutronctl/interrupt.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

#define STATUS_OF_SIGNAL 128

static sigset_t ending;

static void *await_signal(void *unused)
{
	int number = 0;

	sigwait(&ending, &number);
	/* The main thread's next job is cancelled, which it need not report. */
	flockfile(stderr);
	exit(STATUS_OF_SIGNAL + number);
}

void interrupt_through_exit(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	static bool started;
	sigset_t previous;
	pthread_t thread;

	if (started)
		return;
	sigemptyset(&ending);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction action;

		if (!sigaction(numbers[i], NULL, &action) && action.sa_handler == SIG_DFL)
			sigaddset(&ending, numbers[i]);
	}
	pthread_sigmask(SIG_BLOCK, &ending, &previous);
	started = !pthread_create(&thread, NULL, await_signal, NULL);
	if (started)
		pthread_detach(thread);
	else
		pthread_sigmask(SIG_SETMASK, &previous, NULL);
}
