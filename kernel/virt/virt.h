/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VIRT_H
#define VIRT_H

#include <linux/clk-provider.h>
#include <linux/irq_work.h>
#include <linux/maple_tree.h>
#include <linux/mutex.h>
#include <linux/platform_device.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include <misc/neutron_virt.h>

#include "../neutron/neutron_regs.h"

#define VIRT_DEVICE_NAME "neutron"
#define VIRT_CLOCKS 2

/* What memory holds before anything was written to it. */
#define VIRT_POISON 0xa5

struct dentry;
struct iommu_domain;
struct vendor_node;

struct virt_clock {
	struct clk_hw hw;
	struct virt_npu *npu;
};

/* The interrupt line. Its chip's callbacks cannot take the NPU's lock, hence READ_ONCE(). */
struct virt_irq {
	int number;
	struct irq_work work;
	bool high;
	bool masked;
	bool shutdown; /* pending, until INTCLR names it */
	unsigned int repeats; /* deliveries since the line rose */
};

/* One virtual NPU. It lives as long as its control file, its platform device or a domain. */
struct virt_npu {
	struct device board; /* the parent, which carries the regmaps */
	struct platform_device pdev;
	struct resource irq_resource;
	int id;
	bool has_iommu;
	bool uncached; /* the CPU maps DRAM itself, so nothing needs a sync */
	char target[sizeof_field(struct neutron_virt_plug, target)];

	struct mutex plug_lock; /* for the next four members */
	struct vendor_node *vendor;
	struct dentry *debugfs;
	bool plugged;
	bool was_plugged;

	struct maple_tree dma_mappings; /* the DMA API's address space, behind the IOMMU */
	wait_queue_head_t firmware_wait;
	u8 *stopped; /* the page that the firmware maps */
	struct virt_irq irq;
	struct virt_clock clocks[VIRT_CLOCKS];

	spinlock_t lock; /* for all that follows */
	struct neutron_virt_config config;
	struct neutron_virt_counters counters;
	struct iommu_domain *domain;
	unsigned long clocks_on; /* a bit for each */
	bool powered;
	bool powered_before_sleep;

	u32 epoch;
	u32 fetched_epoch; /* the last that the firmware was told of */
	bool running; /* the controller is out of reset */
	bool ready; /* and its firmware has given the handshake */

	bool was_reset; /* since the controller started */
	bool command_stands; /* MBOX3 holds a command, which an argument's write could repeat */
	bool awaits_doorbell;
	bool has_command;
	struct neutron_virt_event command;

	bool in_job;
	u64 job_base;
	u64 job_start_ns;

	u32 regs[NEUTRON_REGS_SIZE / sizeof(u32)];
	u8 *itcm;
	u8 *dtcm;
};

#define virt_reg(npu, offset) ((npu)->regs[(offset) / sizeof(u32)])

static inline struct virt_npu *to_virt_npu(struct device *dev)
{
	return container_of(to_platform_device(dev), struct virt_npu, pdev);
}

static inline u32 virt_plug_vendor(const struct neutron_virt_plug *args)
{
	return args->flags / NEUTRON_VIRT_PLUG_VENDOR(1);
}

/* virt_board.c */
struct virt_npu *virt_board_create(void);
void virt_board_destroy(struct virt_npu *npu);
int virt_board_plug(struct virt_npu *npu, struct neutron_virt_plug *args);
void virt_board_unplug(struct virt_npu *npu);
void virt_board_get_counters(struct virt_npu *npu, struct neutron_virt_counters *counters);

/* virt_clock.c */
int virt_clocks_init(struct virt_npu *npu);

/* virt_debugfs.c */
void virt_debugfs_init(void);
void virt_debugfs_fini(void);
void virt_debugfs_add(struct virt_npu *npu);
void virt_debugfs_remove(struct virt_npu *npu);

/* virt_regs.c. All but the first are called with the lock held. */
int virt_regs_init(struct virt_npu *npu);
__printf(2, 3) void virt_violation(struct virt_npu *npu, const char *format, ...);
int virt_set_power(struct virt_npu *npu, bool on);
int virt_set_clock(struct virt_npu *npu, unsigned int index, bool on);
u32 virt_host_read(struct virt_npu *npu, u32 offset);
void virt_host_write(struct virt_npu *npu, u32 offset, u32 value);
u32 virt_host_read_tcm(struct virt_npu *npu, u32 address);
void virt_host_write_tcm(struct virt_npu *npu, u32 address, u32 value);
void virt_firmware_write(struct virt_npu *npu, u32 offset, u32 value);
void *virt_tcm_at(struct virt_npu *npu, u32 address, u32 size);

static inline bool virt_is_register(u32 offset)
{
	return offset < NEUTRON_REGS_SIZE && IS_ALIGNED(offset, sizeof(u32));
}

static inline bool virt_firmware_is_live(struct virt_npu *npu, u32 epoch)
{
	return npu->running && npu->epoch == epoch;
}

/* virt_mailbox.c, with the lock held */
void virt_mailbox_command(struct virt_npu *npu, u32 command);
void virt_mailbox_argument(struct virt_npu *npu, u32 offset, u32 value);
void virt_mailbox_doorbell(struct virt_npu *npu);
void virt_mailbox_status(struct virt_npu *npu, u32 status);
void virt_mailbox_stop(struct virt_npu *npu);
int virt_mailbox_next_event(struct virt_npu *npu, struct neutron_virt_event *event);

/* virt_irq.c */
int virt_irq_init(struct virt_npu *npu);
void virt_irq_fini(struct virt_npu *npu);
void virt_irq_update(struct virt_npu *npu);

/* virt_mistake.c */
int virt_make_mistake(struct virt_npu *npu, u32 mistake);

/* virt_mover.c */
int virt_mover_transfer(struct virt_npu *npu, const struct neutron_virt_transfer *args, bool write);

/* virt_iommu.c */
int virt_iommu_init(void);
void virt_iommu_fini(void);
int virt_iommu_add_master(struct virt_npu *npu);
bool virt_iommu_translate(struct virt_npu *npu, u64 address, bool write, unsigned long *pfn);

/* virt_dma.c */
extern const struct dma_map_ops virt_dma_ops;
bool virt_dma_translate(struct virt_npu *npu, u64 address, unsigned long *pfn);
void virt_dma_count_sync(struct virt_npu *npu, size_t bytes, bool to_device);

/* virt_vendor.c */
int virt_vendor_add(struct virt_npu *npu, u32 generation, const char *image);
void virt_vendor_remove(struct virt_npu *npu);

/* virt_cache.c */
int virt_cache_track(unsigned long pfn, unsigned long count);
void virt_cache_untrack(unsigned long pfn, unsigned long count);
struct page *virt_cache_get_dram(unsigned long pfn);
bool virt_cache_sync(phys_addr_t phys, size_t size, bool to_device);
bool virt_cache_agrees(phys_addr_t phys, size_t size);

#endif
