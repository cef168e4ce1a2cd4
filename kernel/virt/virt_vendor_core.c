// SPDX-License-Identifier: GPL-2.0-only
/* How the stand-in drives the NPU: power, the firmware's image, the mailbox and the log. */
#include <linux/delay.h>
#include <linux/elf.h>
#include <linux/firmware.h>
#include <linux/highmem.h>
#include <linux/iopoll.h>
#include <linux/moduleparam.h>

#include "virt_vendor.h"

#define VENDOR_POLL_US 500
#define VENDOR_GRACE_MS 250
#define VENDOR_DATA_SEGMENT 0x50000
#define VENDOR_LOG_ADDRESS 0x44000
#define VENDOR_LOG_SIZE 0x1000

/* NXP's kernel waits for milliseconds, which a process that plays the firmware cannot promise. */
static unsigned int vendor_timeout_ms = 5000;
module_param(vendor_timeout_ms, uint, 0644);
MODULE_PARM_DESC(vendor_timeout_ms, "How long /dev/neutron0 waits for an answer of the firmware");

static bool vendor_wait(struct vendor_node *node, bool (*condition)(struct vendor_node *node),
			unsigned int ms)
{
	const u64 timeout_us = (u64)ms * USEC_PER_MSEC + 1;
	bool met;

	return !read_poll_timeout(condition, met, met, VENDOR_POLL_US, timeout_us, false, node);
}

u32 vendor_read(struct vendor_node *node, u32 offset)
{
	guard(spinlock_irqsave)(&node->npu->lock);
	return node->npu->powered ? virt_host_read(node->npu, offset) : 0;
}

static void vendor_write(struct vendor_node *node, u32 offset, u32 value)
{
	guard(spinlock_irqsave)(&node->npu->lock);
	virt_host_write(node->npu, offset, value);
}

/* From the interrupt handler, without the node's lock. */
void vendor_acknowledge(struct vendor_node *node)
{
	struct virt_npu *npu = node->npu;
	u32 enabled;

	guard(spinlock_irqsave)(&npu->lock);
	if (!npu->powered)
		return;
	enabled = virt_host_read(npu, NEUTRON_INTENA);
	virt_host_write(npu, NEUTRON_INTCLR, enabled);
	virt_host_write(npu, NEUTRON_APPSTATUS, virt_host_read(npu, NEUTRON_APPSTATUS));
	virt_host_write(npu, NEUTRON_INTENA, enabled);
}

static bool vendor_set_power(struct vendor_node *node, bool on)
{
	struct virt_npu *npu = node->npu;
	int ret = 0;

	guard(spinlock_irqsave)(&npu->lock);
	if (npu->running)
		virt_host_write(npu, NEUTRON_RESETCTRL, NEUTRON_RESETCTRL_STOP);
	for (unsigned int i = 0; !ret && i < VIRT_CLOCKS; i++)
		ret = virt_set_clock(npu, i, on);
	return !ret && !virt_set_power(npu, on);
}

void vendor_power_off(struct vendor_node *node)
{
	vendor_set_power(node, false);
}

/* Finds the next segment to load, from *@index on. A damaged image has no more. */
static bool vendor_next_segment(const struct firmware *firmware, u32 *index,
				struct elf32_phdr *segment)
{
	const struct elf32_hdr *header = (const void *)firmware->data;

	if (firmware->size < sizeof(*header) || memcmp(header->e_ident, ELFMAG, SELFMAG))
		return false;
	while (*index < header->e_phnum) {
		const u64 at = header->e_phoff + (u64)(*index)++ * sizeof(*segment);

		if (at + sizeof(*segment) > firmware->size)
			return false;
		memcpy(segment, firmware->data + at, sizeof(*segment));
		if (segment->p_type == PT_LOAD && segment->p_memsz)
			return segment->p_filesz <= segment->p_memsz &&
			       (u64)segment->p_offset + segment->p_filesz <= firmware->size;
	}
	return false;
}

static void vendor_load_tcms(struct vendor_node *node, const struct firmware *firmware)
{
	struct elf32_phdr segment;
	u32 index = 0;

	guard(spinlock_irqsave)(&node->npu->lock);
	while (vendor_next_segment(firmware, &index, &segment)) {
		void *tcm = virt_tcm_at(node->npu, segment.p_paddr, segment.p_memsz);

		if (tcm)
			memcpy_and_pad(tcm, segment.p_memsz, firmware->data + segment.p_offset,
				       segment.p_filesz, 0);
	}
}

/* The firmware of one model can bring data, which goes into the buffer. */
int vendor_load_data(struct vendor_buffer *buffer, const struct firmware *firmware, u64 offset)
{
	struct elf32_phdr segment;
	u32 index = 0;

	while (vendor_next_segment(firmware, &index, &segment)) {
		if (segment.p_paddr != VENDOR_DATA_SEGMENT)
			continue;
		if (!vendor_holds(buffer, offset, segment.p_memsz))
			return vendor_violation(buffer->node,
						"FIRMWARE_LOAD puts its data outside the buffer");
		for (u32 i = 0; i < segment.p_filesz; i++)
			memcpy_to_page(buffer->view[PFN_DOWN(offset + i)],
				       offset_in_page(offset + i),
				       firmware->data + segment.p_offset + i, 1);
	}
	return 0;
}

bool vendor_is_up(struct vendor_node *node)
{
	return vendor_read(node, NEUTRON_APPCTRL) >> 16 == NEUTRON_HANDSHAKE_READY;
}

bool vendor_boot(struct vendor_node *node, const struct firmware *firmware)
{
	vendor_power_off(node);
	node->firmware_id = 0;
	if (!vendor_set_power(node, true))
		return false;
	vendor_write(node, NEUTRON_RESETCTRL, NEUTRON_RESETCTRL_STOP);
	vendor_load_tcms(node, firmware);
	vendor_write(node, NEUTRON_RESETCTRL, NEUTRON_RESETCTRL_START);
	if (node->generation->wide)
		vendor_write(node, NEUTRON_INTENA, NEUTRON_INT_INFDONE | NEUTRON_INT_SHUTDOWN);
	return vendor_wait(node, vendor_is_up, vendor_timeout_ms);
}

bool vendor_is_idle(struct vendor_node *node)
{
	const u32 status = vendor_read(node, NEUTRON_MBOX_STATUS);

	return status == NEUTRON_FW_IDLE_OLD ||
	       (status == NEUTRON_FW_IDLE && node->generation->reworked);
}

static bool vendor_is_done(struct vendor_node *node)
{
	return vendor_read(node, NEUTRON_MBOX_STATUS) == NEUTRON_FW_DONE;
}

/* Whether the job on the NPU is only slow, and has not hung. */
bool vendor_finishes_soon(struct vendor_node *node)
{
	return vendor_wait(node, vendor_is_done, VENDOR_GRACE_MS);
}

static bool vendor_is_busy(struct vendor_node *node)
{
	return !vendor_is_idle(node);
}

/* Returns whether the firmware acknowledged it. */
bool vendor_send_run(struct vendor_node *node, const struct vendor_job_args *args)
{
	static const u32 lows[] = { NEUTRON_BASEDDRL, NEUTRON_BASEINOUTL, NEUTRON_BASESPILLL };

	for (size_t i = 0; i < ARRAY_SIZE(lows); i++) {
		vendor_write(node, lows[i], args->base_low);
		vendor_write(node, lows[i] + sizeof(u32), args->base_high);
	}
	vendor_write(node, NEUTRON_MBOX_COMMAND, NEUTRON_CMD_POLL);
	vendor_write(node, NEUTRON_MBOX_ARG(0), args->tensor_offset);
	vendor_write(node, NEUTRON_MBOX_ARG(1), args->microcode_offset);
	vendor_write(node, NEUTRON_MBOX_ARG(2), args->tensor_count);
	vendor_write(node, NEUTRON_MBOX_COMMAND, NEUTRON_CMD_RUN);
	vendor_write(node, NEUTRON_APPCTRL,
		     vendor_read(node, NEUTRON_APPCTRL) | NEUTRON_APPCTRL_DOORBELL);
	return vendor_wait(node, vendor_is_busy, vendor_timeout_ms);
}

void vendor_send_reset(struct vendor_node *node)
{
	vendor_write(node, NEUTRON_MBOX_COMMAND, NEUTRON_CMD_RESET);
	vendor_wait(node, vendor_is_idle, vendor_timeout_ms);
}

size_t vendor_take_log(struct vendor_node *node, u8 *text, size_t size)
{
	const u32 tail = vendor_read(node, NEUTRON_TAIL);
	u32 head = vendor_read(node, NEUTRON_HEAD);
	size_t taken = 0;
	const u8 *ring;

	if (head >= VENDOR_LOG_SIZE || tail >= VENDOR_LOG_SIZE)
		return 0;
	guard(spinlock_irqsave)(&node->npu->lock);
	ring = virt_tcm_at(node->npu, VENDOR_LOG_ADDRESS, VENDOR_LOG_SIZE);
	for (; taken < size && head != tail; head = (head + 1) % VENDOR_LOG_SIZE)
		text[taken++] = ring[head];
	if (taken)
		virt_host_write(node->npu, NEUTRON_HEAD, head);
	return taken;
}
