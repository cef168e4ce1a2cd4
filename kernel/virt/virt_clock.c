// SPDX-License-Identifier: GPL-2.0-only
/* The two clocks, without which the NPU does not answer on the bus. */
#include <linux/clkdev.h>

#include "virt.h"

static const char *const virt_clock_names[VIRT_CLOCKS] = { "core", "apb" };

static int virt_clock_set(struct clk_hw *hw, bool on)
{
	struct virt_clock *clock = container_of(hw, struct virt_clock, hw);
	struct virt_npu *npu = clock->npu;

	guard(spinlock_irqsave)(&npu->lock);
	return virt_set_clock(npu, clock - npu->clocks, on);
}

static int virt_clock_enable(struct clk_hw *hw)
{
	return virt_clock_set(hw, true);
}

static void virt_clock_disable(struct clk_hw *hw)
{
	virt_clock_set(hw, false);
}

static const struct clk_ops virt_clock_ops = {
	.enable = virt_clock_enable,
	.disable = virt_clock_disable,
};

static void virt_clock_drop_lookup(void *lookup)
{
	clkdev_drop(lookup);
}

static int virt_clock_add(struct virt_npu *npu, int index)
{
	struct virt_clock *clock = &npu->clocks[index];
	struct clk_lookup *lookup;
	char name[32];
	const struct clk_init_data init = { .name = name, .ops = &virt_clock_ops };
	int ret;

	snprintf(name, sizeof(name), "%s-%s", dev_name(&npu->board), virt_clock_names[index]);
	clock->npu = npu;
	clock->hw.init = &init;
	ret = devm_clk_hw_register(&npu->board, &clock->hw);
	if (ret)
		return ret;

	lookup = clkdev_hw_create(&clock->hw, virt_clock_names[index], VIRT_DEVICE_NAME ".%d",
				  npu->id);
	if (!lookup)
		return -ENOMEM;
	return devm_add_action_or_reset(&npu->board, virt_clock_drop_lookup, lookup);
}

int virt_clocks_init(struct virt_npu *npu)
{
	int ret = 0;

	for (int i = 0; !ret && i < VIRT_CLOCKS; i++)
		ret = virt_clock_add(npu, i);
	return ret;
}
