// SPDX-License-Identifier: GPL-2.0-only
/* The firmware's log ring in DTCM. Its geometry, indices and bytes are all untrusted. */

#include <linux/bitfield.h>
#include <linux/regmap.h>
#include <linux/sizes.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "neutron_device.h"
#include "neutron_regs.h"

#define LOG_SIZE SZ_16K

static void append(struct neutron_log *log, u8 byte)
{
	bool is_text = byte == '\n' || byte == '\t' || (byte >= ' ' && byte <= '~');

	if (byte != '\r')
		log->text[log->written++ & (LOG_SIZE - 1)] = is_text ? byte : '?';
}

static void note_corruption(struct neutron_log *log)
{
	if (log->corrupt)
		return;

	log->corrupt = true;
	for (const char *note = "[the log ring is corrupt]\n"; *note; note++)
		append(log, *note);
}

static void copy_ring(struct neutron_device *ndev, u32 start, u32 size, u32 head, u32 tail)
{
	unsigned int word = 0;

	for (u32 i = head; i != tail; i = (i + 1) % size) {
		if ((i == head || i % 4 == 0) &&
		    regmap_read(ndev->core.dtcm, start + round_down(i, 4), &word))
			return;
		append(&ndev->log, word >> (i % 4 * BITS_PER_BYTE));
	}
}

static void drain_locked(struct neutron_device *ndev)
{
	struct neutron_core *core = &ndev->core;
	u32 head, tail, ring, start, size;

	if (!ndev->log.live)
		return;

	head = FIELD_GET(NEUTRON_RING_INDEX, neutron_core_read(core, NEUTRON_HEAD));
	tail = FIELD_GET(NEUTRON_RING_INDEX, neutron_core_read(core, NEUTRON_TAIL));
	if (head == tail)
		return;

	ring = neutron_core_read(core, NEUTRON_RINGCTRL);
	start = NEUTRON_DTCM_BANK1 + FIELD_GET(NEUTRON_RINGCTRL_ADDRESS, ring) * NEUTRON_RING_UNIT;
	size = FIELD_GET(NEUTRON_RINGCTRL_SIZE, ring) * NEUTRON_RING_UNIT;
	if (!size)
		return;

	if (start + size > NEUTRON_DTCM_SIZE || tail >= size) {
		note_corruption(&ndev->log);
		return;
	}

	if (head < size)
		copy_ring(ndev, start, size, head, tail);
	else
		note_corruption(&ndev->log);

	regmap_write(core->regs, NEUTRON_HEAD, tail);
}

void neutron_log_drain(struct neutron_device *ndev)
{
	guard(mutex)(&ndev->log.lock);
	drain_locked(ndev);
}

void neutron_log_start(struct neutron_device *ndev)
{
	guard(mutex)(&ndev->log.lock);
	ndev->log.live = true;
	ndev->log.corrupt = false;
}

/* The ring is lost with the power. */
void neutron_log_stop(struct neutron_device *ndev)
{
	guard(mutex)(&ndev->log.lock);
	drain_locked(ndev);
	ndev->log.live = false;
}

/* Reading consumes nothing. The engine takes the lock too, so @printer must not allocate. */
void neutron_log_print(struct neutron_device *ndev, struct drm_printer *printer)
{
	struct neutron_log *log = &ndev->log;
	char piece[64];
	u64 next;

	guard(mutex)(&log->lock);
	drain_locked(ndev);

	next = log->written - min_t(u64, log->written, LOG_SIZE);
	while (next < log->written) {
		size_t length = 0;

		while (length < sizeof(piece) - 1 && next < log->written)
			piece[length++] = log->text[next++ & (LOG_SIZE - 1)];
		piece[length] = '\0';
		drm_puts(printer, piece);
	}
}

int neutron_log_init(struct neutron_device *ndev)
{
	mutex_init(&ndev->log.lock);
	ndev->log.text = drmm_kmalloc(&ndev->drm, LOG_SIZE, GFP_KERNEL);

	return ndev->log.text ? 0 : -ENOMEM;
}
