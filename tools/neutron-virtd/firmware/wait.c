// SPDX-License-Identifier: MIT
/* Every wait of the firmware's thread. A late interrupt goes off during whichever is under way. */
#include <poll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "firmware/internal.h"

int64_t wait_deadline(uint32_t microseconds)
{
	return monotonic_ns() + microseconds * NS_PER_US;
}

/* Whether the control node showed one of @events. It may return early. */
static bool sleep_once(struct firmware *firmware, short events, int64_t deadline)
{
	struct pollfd fds[] = { { firmware->control, events, 0 }, { firmware->wakeup, POLLIN, 0 } };
	const int64_t until = MIN(deadline, firmware->late_irq_at);
	struct timespec timeout = { 0 };
	eventfd_t ignored;

	if (until != NEVER) {
		const int64_t left = until - monotonic_ns();

		if (left > 0)
			timeout = (struct timespec){ left / NS_PER_SECOND, left % NS_PER_SECOND };
	}
	ppoll(fds, ARRAY_SIZE(fds), until == NEVER ? NULL : &timeout, NULL);
	if (fds[1].revents)
		eventfd_read(firmware->wakeup, &ignored);
	if (firmware->late_irq_at != NEVER && monotonic_ns() >= firmware->late_irq_at) {
		firmware->late_irq_at = NEVER;
		firmware_raise_interrupt(firmware);
	}
	return fds[0].revents;
}

bool wait_for_event(struct firmware *firmware)
{
	while (!firmware->quit) {
		if (sleep_once(firmware, POLLIN, NEVER))
			return true;
	}
	return false;
}

bool wait_until(struct firmware *firmware, int64_t deadline)
{
	while (monotonic_ns() < deadline) {
		if (firmware->quit || sleep_once(firmware, POLLPRI, deadline))
			return false;
	}
	return true;
}

bool wait_while_held(struct firmware *firmware)
{
	while (behaviour_now(firmware).hold) {
		if (firmware->quit || sleep_once(firmware, POLLPRI, NEVER))
			return false;
	}
	return true;
}
