/* SPDX-License-Identifier: MIT */
/* A display that is redrawn until the user leaves it. */
#ifndef NEUTRONCTL_TERMINAL_H
#define NEUTRONCTL_TERMINAL_H

#include <stdbool.h>

/* Take over the terminal, until terminal_leave() or the program's exit. */
void terminal_enter(void);
void terminal_leave(void);
void terminal_clear(void);

/* Sleep. False if the user left meanwhile: by q, or by a signal. It also works without a screen. */
bool terminal_wait(double seconds);

#endif
