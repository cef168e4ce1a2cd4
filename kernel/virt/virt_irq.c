// SPDX-License-Identifier: GPL-2.0-only
/* A level-triggered interrupt: it fires again for as long as the line is high and not masked. */
#include <linux/interrupt.h>
#include <linux/irq.h>

#include "virt.h"

#define VIRT_IRQ_STORM 1000

static bool virt_irq_should_fire(struct virt_npu *npu)
{
	guard(spinlock_irqsave)(&npu->lock);
	if (!npu->irq.high || READ_ONCE(npu->irq.masked) || npu->irq.repeats > VIRT_IRQ_STORM)
		return false;
	if (npu->irq.repeats++ == VIRT_IRQ_STORM) {
		virt_violation(npu, "the interrupt is never acknowledged");
		return false;
	}
	npu->counters.interrupts++;
	return true;
}

static void virt_irq_fire(struct irq_work *work)
{
	struct virt_npu *npu = container_of(work, struct virt_npu, irq.work);

	if (virt_irq_should_fire(npu))
		generic_handle_irq_safe(npu->irq.number);
}

void virt_irq_update(struct virt_npu *npu)
{
	const u32 enabled = virt_reg(npu, NEUTRON_INTENA);
	u32 events = 0;
	bool high;

	lockdep_assert_held(&npu->lock);
	if (enabled & NEUTRON_INT_INFDONE)
		events |= NEUTRON_APPSTATUS_INFDONE | NEUTRON_APPSTATUS_INFHALTED;
	if (enabled & NEUTRON_INT_MBOX)
		events |= NEUTRON_APPSTATUS_MBOX;
	high = virt_reg(npu, NEUTRON_APPSTATUS) & events ||
	       (npu->irq.shutdown && enabled & NEUTRON_INT_SHUTDOWN);

	if (high == npu->irq.high)
		return;
	npu->irq.repeats = 0;
	WRITE_ONCE(npu->irq.high, high);
	if (high)
		irq_work_queue(&npu->irq.work);
}

static void virt_irq_mask(struct irq_data *data)
{
	struct virt_irq *irq = irq_data_get_irq_chip_data(data);

	WRITE_ONCE(irq->masked, true);
}

static void virt_irq_unmask(struct irq_data *data)
{
	struct virt_irq *irq = irq_data_get_irq_chip_data(data);

	WRITE_ONCE(irq->masked, false);
	/* Pairs with irq_work_queue() after the line rises: one side sees what the other did. */
	smp_mb();
	if (READ_ONCE(irq->high))
		irq_work_queue(&irq->work);
}

static const struct irq_chip virt_irq_chip = {
	.name = "neutron-virt",
	.irq_mask = virt_irq_mask,
	.irq_unmask = virt_irq_unmask,
};

int virt_irq_init(struct virt_npu *npu)
{
	struct virt_irq *irq = &npu->irq;

	init_irq_work(&irq->work, virt_irq_fire);
	irq->masked = true;
	irq->number = irq_alloc_descs(-1, 1, 1, NUMA_NO_NODE);
	if (irq->number < 0)
		return irq->number;
	irq_set_chip_data(irq->number, irq);
	irq_set_chip_and_handler(irq->number, &virt_irq_chip, handle_level_irq);
	irq_modify_status(irq->number, IRQ_NOREQUEST | IRQ_NOAUTOEN, IRQ_LEVEL | IRQ_NOPROBE);
	return 0;
}

/* With the power off, so that the line stays low. */
void virt_irq_fini(struct virt_npu *npu)
{
	irq_work_sync(&npu->irq.work);
	irq_free_desc(npu->irq.number);
}
