// SPDX-License-Identifier: GPL-2.0-only
/*
 * Exempts the guest's virtio devices from system suspend. Their 9p transport cannot resume, so a
 * test that suspends would otherwise lose its root file system.
 */

#include <linux/module.h>
#include <linux/pci.h>
#include <linux/pm.h>

static int __init keep_virtio_init(void)
{
	struct pci_dev *pdev = NULL;

	while ((pdev = pci_get_device(PCI_VENDOR_ID_REDHAT_QUMRANET, PCI_ANY_ID, pdev)))
		dev_pm_syscore_device(&pdev->dev, true);

	return 0;
}
module_init(keep_virtio_init);

MODULE_DESCRIPTION("Keep virtio devices running through system suspend");
MODULE_LICENSE("GPL");
