/* SPDX-License-Identifier: MIT */
/* A display that is redrawn until the user leaves it. */
#ifndef NEUTRONCTL_SCREEN_H
#define NEUTRONCTL_SCREEN_H

#include <stdbool.h>

/* Take over the terminal, until screen_leave() or the program's exit. */
void screen_enter(void);
void screen_leave(void);
void screen_clear(void);

/* Sleep. False if the user left meanwhile: by q, or by a signal. It also works without a screen. */
bool screen_wait(double seconds);

#endif
