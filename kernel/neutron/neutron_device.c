// SPDX-License-Identifier: GPL-2.0-only
/* Finding the device's resources, and the order in which its parts come up and go down. */

#include <linux/dma-mapping.h>
#include <linux/of_reserved_mem.h>
#include <linux/platform_device.h>
#include <linux/property.h>
#include <linux/regmap.h>

#include <drm/drm_managed.h>

#include "neutron_device.h"
#include "neutron_gem.h"
#include "neutron_pm.h"
#include "neutron_regs.h"

/* A device that matched by its platform name has a property that reads "vendor,target-neutron". */
static int read_target_property(struct neutron_device *ndev)
{
	const char *compatible, *start, *end;
	int ret;

	ret = device_property_read_string(ndev->dev, "compatible", &compatible);
	if (ret)
		return ret;

	start = strchr(compatible, ',');
	end = start ? strstr(++start, "-neutron") : NULL;
	if (!end || end == start || end - start >= sizeof(ndev->target))
		return -EINVAL;

	memcpy(ndev->target, start, end - start);
	return 0;
}

static int find_target(struct neutron_device *ndev)
{
	const struct neutron_soc *soc = device_get_match_data(ndev->dev);

	if (!soc)
		return read_target_property(ndev);

	strscpy(ndev->target, soc->target);
	return 0;
}

/* Keeps regmap's debugfs files from reading a block that has no power. */
static bool is_precious(struct device *dev, unsigned int reg)
{
	return true;
}

/* The block is either a memory resource or, as for an MFD cell, a regmap of the parent. */
static struct regmap *find_block(struct platform_device *pdev, const char *name, size_t size)
{
	struct resource *resource = platform_get_resource_byname(pdev, IORESOURCE_MEM, name);
	const struct regmap_config config = {
		.name = name,
		.reg_bits = 32,
		.val_bits = 32,
		.reg_stride = 4,
		.max_register = size - 4,
		.precious_reg = is_precious,
	};
	void __iomem *base;

	if (!resource) {
		struct device *parent = pdev->dev.parent;
		struct regmap *map = parent ? dev_get_regmap(parent, name) : NULL;

		return map ?: ERR_PTR(-ENXIO);
	}

	if (resource_size(resource) < size)
		return ERR_PTR(-EINVAL);

	base = devm_ioremap_resource(&pdev->dev, resource);
	if (IS_ERR(base))
		return ERR_CAST(base);

	return devm_regmap_init_mmio(&pdev->dev, base, &config);
}

static int find_blocks(struct neutron_core *core, struct platform_device *pdev)
{
	const struct {
		const char *name;
		size_t size;
		struct regmap **map;
	} blocks[] = {
		{ "regs", NEUTRON_REGS_SIZE, &core->regs },
		{ "itcm", NEUTRON_ITCM_SIZE, &core->itcm },
		{ "dtcm", NEUTRON_DTCM_SIZE, &core->dtcm },
	};

	for (int i = 0; i < ARRAY_SIZE(blocks); i++) {
		struct regmap *map = find_block(pdev, blocks[i].name, blocks[i].size);

		if (IS_ERR(map))
			return dev_err_probe(&pdev->dev, PTR_ERR(map), "cannot map %s\n",
					     blocks[i].name);
		*blocks[i].map = map;
	}

	return 0;
}

static int find_clocks(struct neutron_device *ndev)
{
	ndev->clocks[0].id = "core";
	ndev->clocks[1].id = "apb";

	return devm_clk_bulk_get(ndev->dev, ARRAY_SIZE(ndev->clocks), ndev->clocks);
}

static bool has_own_pool(const struct device *dev)
{
#ifdef CONFIG_DMA_CMA
	return dev->cma_area;
#else
	return false;
#endif
}

static int set_up_dma(struct neutron_device *ndev)
{
	int ret;

	ret = dma_set_mask_and_coherent(ndev->dev, DMA_BIT_MASK(NEUTRON_ADDRESS_BITS));
	if (ret)
		return ret;

	dma_set_max_seg_size(ndev->dev, UINT_MAX);

	if (device_iommu_mapped(ndev->dev))
		return 0;

	dev_notice(ndev->dev, "no IOMMU: a job can reach any memory\n");

	/* Buffers that return to the pool can outlive the binding, so the device keeps it. */
	if (device_property_present(ndev->dev, "memory-region") && !has_own_pool(ndev->dev))
		return of_reserved_mem_device_init(ndev->dev);

	return 0;
}

static int find_resources(struct neutron_device *ndev, struct platform_device *pdev)
{
	struct device *dev = ndev->dev;
	int ret;

	ret = find_target(ndev);
	if (ret)
		return dev_err_probe(dev, ret, "the compatible names no target\n");

	ret = find_blocks(&ndev->core, pdev);
	if (ret)
		return ret;

	ret = find_clocks(ndev);
	if (ret)
		return dev_err_probe(dev, ret, "cannot get the clocks\n");

	ndev->core.irq = platform_get_irq(pdev, 0);
	if (ndev->core.irq < 0)
		return ndev->core.irq;

	ret = set_up_dma(ndev);
	if (ret)
		return dev_err_probe(dev, ret, "cannot set up DMA\n");

	return 0;
}

/* This touches no register: the first job powers the device and boots it. */
int neutron_device_init(struct neutron_device *ndev, struct platform_device *pdev)
{
	int ret;

	ndev->dev = &pdev->dev;
	mutex_init(&ndev->memory_lock);
	INIT_LIST_HEAD(&ndev->buffers);
	neutron_coredump_init(ndev);

	ret = find_resources(ndev, pdev);
	if (ret)
		return ret;

	ret = neutron_log_init(ndev);
	if (ret)
		return ret;

	ret = neutron_engine_init(ndev);
	if (ret)
		return ret;

	ret = neutron_firmware_init(ndev);
	if (ret)
		return ret;

	ret = neutron_core_init(ndev);
	if (ret)
		return ret;

	ret = neutron_iommu_init(ndev);
	if (ret)
		return dev_err_probe(ndev->dev, ret, "cannot take over the IOMMU group\n");

	neutron_pm_init(ndev);
	return 0;
}

/* Files, buffers and jobs may remain, but after this none of them reaches the hardware. */
void neutron_device_fini(struct neutron_device *ndev)
{
	neutron_engine_unplug(ndev);
	neutron_pm_fini(ndev);
	neutron_coredump_fini(ndev);
	neutron_iommu_fini(ndev);
	neutron_gem_unplug(ndev);
}
