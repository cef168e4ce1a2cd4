// SPDX-License-Identifier: MIT
#include "neutronctl/terminal.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"

#define ALTERNATE_SCREEN "\033[?1049h"
#define NORMAL_SCREEN "\033[?1049l"
#define HOME_AND_ERASE "\033[H\033[J"

static volatile sig_atomic_t interrupted;
static struct termios saved_modes;
static bool entered, reads_keys;

static void on_signal(int number)
{
	interrupted = 1;
}

void terminal_enter(void)
{
	const struct sigaction action = { .sa_handler = on_signal };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
	sigaction(SIGQUIT, &action, NULL);
	atexit(terminal_leave);

	reads_keys = !tcgetattr(STDIN_FILENO, &saved_modes);
	if (reads_keys) {
		struct termios modes = saved_modes;

		modes.c_lflag &= ~(ICANON | ECHO);
		modes.c_cc[VMIN] = 1;
		/* Suspending would leave the shell on this screen. */
		modes.c_cc[VSUSP] = _POSIX_VDISABLE;
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	}
	fputs(ALTERNATE_SCREEN, stdout);
	entered = true;
}

void terminal_leave(void)
{
	if (reads_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
	if (entered)
		fputs(NORMAL_SCREEN, stdout);
	fflush(stdout);
	entered = reads_keys = false;
}

void terminal_clear(void)
{
	fputs(HOME_AND_ERASE, stdout);
}

bool terminal_wait(double seconds)
{
	uint64_t end = monotonic_ns() + (uint64_t)(seconds * NS_PER_SECOND);

	for (uint64_t now = monotonic_ns(); now < end && !interrupted; now = monotonic_ns()) {
		struct pollfd keyboard = { reads_keys ? STDIN_FILENO : -1, POLLIN, 0 };
		char key;

		if (poll(&keyboard, 1, (int)((double)(end - now) / NS_PER_MS) + 1) > 0 &&
		    (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
			return false;
	}
	return !interrupted;
}
