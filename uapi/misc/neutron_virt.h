/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
#ifndef _UAPI_MISC_NEUTRON_VIRT_H
#define _UAPI_MISC_NEUTRON_VIRT_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * DOC: The control node
 *
 * Each open of ``/dev/neutron-virt`` makes one virtual NPU, and the process that holds the file
 * plays its firmware. NEUTRON_VIRT_PLUG shows the NPU to the driver; closing the file unplugs it.
 * The file polls POLLIN while NEUTRON_VIRT_NEXT_EVENT has something to return, and POLLPRI if that
 * is a start or a stop. A thread that has called NEUTRON_VIRT_NEXT_EVENT is not frozen for system
 * sleep, so the firmware's should call it once before the device is plugged.
 *
 * Each start and each stop of the controller begins a new *epoch*. What the firmware does names the
 * epoch that it belongs to, and fails with ESTALE once that is over, as a controller that is held
 * in reset does nothing. The first byte of a read-only mapping of the file is 1 from a stop until
 * the next NEUTRON_VIRT_EVENT_START has been fetched, so a long computation can notice in time.
 *
 * Padding and unknown flags must be zero. Structures never change; a new need gets a new ioctl.
 */
#define NEUTRON_VIRT_NODE "/dev/neutron-virt"

/* Where the controller sees its memories. */
#define NEUTRON_VIRT_ITCM 0x00000
#define NEUTRON_VIRT_ITCM_SIZE 0x10000
#define NEUTRON_VIRT_DTCM 0x40000
#define NEUTRON_VIRT_DTCM_SIZE 0x8000

#define NEUTRON_VIRT_PLUG_NO_IOMMU (1 << 0)
/* A broken board, on which probe has to fail. */
#define NEUTRON_VIRT_PLUG_NO_INTERRUPT (1 << 1)
/*
 * Put a stand-in for NXP's /dev/neutron0 in front of the NPU, in place of the driver. It takes no
 * other flag, and EEXIST means that another NPU has that node.
 */
#define NEUTRON_VIRT_PLUG_VENDOR(generation) ((generation) << 8)

/* The generations of NXP's kernel interface. */
enum neutron_virt_vendor {
	NEUTRON_VIRT_VENDOR_NONE,
	NEUTRON_VIRT_VENDOR_A,
	NEUTRON_VIRT_VENDOR_B,
	NEUTRON_VIRT_VENDOR_C,
	NEUTRON_VIRT_VENDOR_EARLY_D, /* without the module parameter power_mode */
	NEUTRON_VIRT_VENDOR_D,
	NEUTRON_VIRT_VENDOR_D2, /* it saves the error code, and its buffers are dma-bufs */
};

/**
 * struct neutron_virt_plug - add the platform device; a loaded driver probes it before this returns
 * @flags: NEUTRON_VIRT_PLUG_*
 * @pad: zero
 * @target: the microcode target that the device claims, such as "virt". The device shows it in the
 *          sysfs attribute ``virtual_target``, which real hardware lacks
 * @firmware: the device's firmware-name property, which also stands for NXP's default image
 * @name: out: the device's name in /sys/bus/platform/devices
 */
struct neutron_virt_plug {
	__u32 flags;
	__u32 pad;
	char target[32];
	char firmware[128];
	char name[32];
};

/* Acknowledge RUN at once, without a round trip to the firmware's process. */
#define NEUTRON_VIRT_AUTO_ACCEPT (1 << 0)
/* Likewise answer RESET with the idle value; there is no event for it then. */
#define NEUTRON_VIRT_AUTO_IDLE (1 << 1)
/* RUN waits for APPCTRL bit 2. */
#define NEUTRON_VIRT_NEEDS_DOORBELL (1 << 2)
/* The upper half of APPCTRL and the mailbox survive a stop that leaves the power on. */
#define NEUTRON_VIRT_STALE_HANDSHAKE (1 << 3)
/* The NPU powers up with its interrupt enabled and pending. */
#define NEUTRON_VIRT_STALE_INTERRUPT (1 << 4)
/* The power domain, or the second clock, fails to turn on. */
#define NEUTRON_VIRT_FAIL_POWER (1 << 5)
#define NEUTRON_VIRT_FAIL_CLOCK (1 << 6)
/* Count protocol violations, but keep them out of the kernel log. */
#define NEUTRON_VIRT_QUIET (1 << 7)
/* Only a loss of power clears a fault; otherwise a stop does. */
#define NEUTRON_VIRT_STICKY_FAULT (1 << 8)
/* The end of a job raises the SHUTDOWN interrupt, and sets no bit in APPSTATUS. */
#define NEUTRON_VIRT_BARE_INTERRUPT (1 << 9)
/* FAULTCAUSE is never zero: it is set at power-on, and changes whenever a job ends well. */
#define NEUTRON_VIRT_NOISY_FAULTCAUSE (1 << 10)
/* The firmware takes no RUN after a boot until it has had a RESET. */
#define NEUTRON_VIRT_NEEDS_RESET (1 << 11)
/* The IOMMU gets no new page table, and an attach must not use the kernel's memory reserves. */
#define NEUTRON_VIRT_LOW_MEMORY (1 << 12)
/* Mapping or unmapping a read-only list for DMA does not return while this is set. */
#define NEUTRON_VIRT_STALL_IMPORTS (1 << 13)

/* The worst that NXP's kernel may do. These four concern /dev/neutron0 alone. */
/* A job is done before its outputs are invalidated. */
#define NEUTRON_VIRT_EARLY_DONE (1 << 16)
/* The error code is read after RESET has overwritten it or, in D2, once before it is saved. */
#define NEUTRON_VIRT_LOST_ERROR (1 << 17)
/* Each call that must not overlap a sync takes some milliseconds. */
#define NEUTRON_VIRT_SLOW_SYNC (1 << 18)
/* Before each job, another process has run firmware of its own. */
#define NEUTRON_VIRT_FOREIGN_FIRMWARE (1 << 19)

/**
 * struct neutron_virt_config - how the hardware behaves from now on
 * @flags: NEUTRON_VIRT_AUTO_ACCEPT and the flags that follow it
 * @idle: the status for NEUTRON_VIRT_AUTO_IDLE
 */
struct neutron_virt_config {
	__u32 flags;
	__u32 idle;
};

enum neutron_virt_event_type {
	NEUTRON_VIRT_EVENT_START,
	NEUTRON_VIRT_EVENT_STOP,
	NEUTRON_VIRT_EVENT_COMMAND,
};

/**
 * struct neutron_virt_event - what the host did; EAGAIN when there is nothing new
 * @type: an &enum neutron_virt_event_type. A start implies that a stop came before it
 * @epoch: the present epoch
 * @command: MBOX3
 * @accepted: 1 if NEUTRON_VIRT_AUTO_ACCEPT has acknowledged it
 * @args: MBOX4 to MBOX7 when the command was written
 *
 * The calling thread stands for hardware, so from then on it, and any child that it forks, keeps
 * running while the system suspends.
 */
struct neutron_virt_event {
	__u32 type;
	__u32 epoch;
	__u32 command;
	__u32 accepted;
	__u32 args[4];
};

#define NEUTRON_VIRT_MAX_WRITES 6

/**
 * struct neutron_virt_writes - register writes by the firmware, which the host sees all at once
 * @epoch: the firmware's epoch
 * @count: how many of @writes are used
 * @writes: in order. APPSTATUS and STATUSERR bits are set by writing 1
 * @writes.offset: the register
 * @writes.value: its value
 */
struct neutron_virt_writes {
	__u32 epoch;
	__u32 count;
	struct {
		__u32 offset;
		__u32 value;
	} writes[NEUTRON_VIRT_MAX_WRITES];
};

enum neutron_virt_space {
	NEUTRON_VIRT_SPACE_REGISTERS,
	NEUTRON_VIRT_SPACE_TCM,
	NEUTRON_VIRT_SPACE_JOB,
	NEUTRON_VIRT_SPACE_POWER,
	NEUTRON_VIRT_SPACE_MISTAKE,
	NEUTRON_VIRT_SPACE_SYNCED_JOB,
};

/**
 * struct neutron_virt_transfer - a copy by the firmware
 * @epoch: the firmware's epoch
 * @space: NEUTRON_VIRT_SPACE_REGISTERS (reads only), _TCM, _JOB or _SYNCED_JOB (reads only)
 * @address: a register offset, a controller address, or an offset from the job's base register
 * @size: in bytes
 * @data: the firmware's own memory
 *
 * Job memory is reachable while a job runs. An address that does not translate gives ENXIO.
 * NEUTRON_VIRT_SPACE_SYNCED_JOB is the same memory, but gives ENODATA where the CPU sees other
 * bytes than the NPU does.
 */
struct neutron_virt_transfer {
	__u32 epoch;
	__u32 space;
	__u32 address;
	__u32 size;
	__u64 data;
};

enum neutron_virt_mistake {
	NEUTRON_VIRT_MISTAKE_SYNC_SEGMENT, /* one sync for a DMA segment of scattered pages */
	NEUTRON_VIRT_MISTAKE_SYNC_UNMAPPED,
	NEUTRON_VIRT_MISTAKE_SWITCH_DOMAIN,
	NEUTRON_VIRT_MISTAKE_IGNORE_INTERRUPT,
	NEUTRON_VIRT_MISTAKE_SYNC_UNMAPPED_LIST,
	NEUTRON_VIRT_MISTAKE_UNMAP_LIST_TWICE,
	NEUTRON_VIRT_MISTAKE_UNMAP_HOLE, /* in an IOMMU domain */
	NEUTRON_VIRT_MISTAKE_FREE_ATTACHED, /* an IOMMU domain */
	NEUTRON_VIRT_MISTAKE_UNMAP_JOB, /* start a job, and unmap its buffer */
	NEUTRON_VIRT_MISTAKE_FREE_JOB, /* likewise, on a board without an IOMMU */
};

/**
 * struct neutron_virt_host_access - play the driver, to test the hardware model itself
 * @space: NEUTRON_VIRT_SPACE_REGISTERS, _TCM, or _POWER, where @value is 1 for on and
 *         @address is 0 for the power domain, and 1 or 2 for a clock
 * @address: a register offset or a controller address
 * @value: the word that is written or was read
 * @write: 1 or 0
 *
 * On a plugged device, NEUTRON_VIRT_SPACE_MISTAKE makes the &enum neutron_virt_mistake in @value.
 * ENODEV if it is for the other kind of board, and EBUSY while a driver is bound.
 */
struct neutron_virt_host_access {
	__u32 space;
	__u32 address;
	__u32 value;
	__u32 write;
};

#define NEUTRON_VIRT_TEXT_SIZE 128

/**
 * struct neutron_virt_violation - a protocol violation that the firmware saw
 * @text: one line, NUL-terminated
 */
struct neutron_virt_violation {
	char text[NEUTRON_VIRT_TEXT_SIZE];
};

/**
 * struct neutron_virt_counters - what has happened since the file was opened
 * @power_ups: times that the power domain came on
 * @boots: times that the controller was let out of reset
 * @jobs: RUN commands
 * @jobs_done: jobs that reached the finished status, with or without an error code
 * @busy_ns: time from each RUN to its finished status or to a stop
 * @interrupts: interrupts delivered
 * @syncs_to_device: calls of the DMA API that cleaned the cache; mapping a buffer is not counted
 * @bytes_to_device: their total size
 * @syncs_from_device: calls of the DMA API that invalidated the cache; nor is unmapping
 * @bytes_from_device: their total size
 * @domain_switches: times that a client's IOMMU domain was attached
 * @memory_faults: transfers that failed to translate
 * @system_sleeps: system suspends that went as far as cutting the power
 * @dma_bytes: bytes mapped through the DMA API now
 * @domains: IOMMU domains that exist now
 * @powered: 1 while the power domain is on
 * @clocks: how many of the two clocks are on
 * @violations: protocol violations
 * @violation: the first of them
 */
struct neutron_virt_counters {
	__u64 power_ups;
	__u64 boots;
	__u64 jobs;
	__u64 jobs_done;
	__u64 busy_ns;
	__u64 interrupts;
	__u64 syncs_to_device;
	__u64 bytes_to_device;
	__u64 syncs_from_device;
	__u64 bytes_from_device;
	__u64 domain_switches;
	__u64 memory_faults;
	__u64 system_sleeps;
	__u64 dma_bytes;
	__u64 domains;
	__u64 powered;
	__u64 clocks;
	__u64 violations;
	char violation[NEUTRON_VIRT_TEXT_SIZE];
};

#define NEUTRON_VIRT_IOCTL_TYPE 0xB9

#define NEUTRON_VIRT_PLUG _IOWR(NEUTRON_VIRT_IOCTL_TYPE, 0x40, struct neutron_virt_plug)
/* Remove the platform device for good, but keep the counters readable. */
#define NEUTRON_VIRT_UNPLUG _IO(NEUTRON_VIRT_IOCTL_TYPE, 0x41)
#define NEUTRON_VIRT_CONFIGURE _IOW(NEUTRON_VIRT_IOCTL_TYPE, 0x42, struct neutron_virt_config)
#define NEUTRON_VIRT_NEXT_EVENT _IOR(NEUTRON_VIRT_IOCTL_TYPE, 0x43, struct neutron_virt_event)
#define NEUTRON_VIRT_SET_REGISTERS _IOW(NEUTRON_VIRT_IOCTL_TYPE, 0x44, struct neutron_virt_writes)
#define NEUTRON_VIRT_READ _IOW(NEUTRON_VIRT_IOCTL_TYPE, 0x45, struct neutron_virt_transfer)
#define NEUTRON_VIRT_WRITE _IOW(NEUTRON_VIRT_IOCTL_TYPE, 0x46, struct neutron_virt_transfer)
#define NEUTRON_VIRT_REPORT _IOW(NEUTRON_VIRT_IOCTL_TYPE, 0x47, struct neutron_virt_violation)
#define NEUTRON_VIRT_GET_COUNTERS _IOR(NEUTRON_VIRT_IOCTL_TYPE, 0x48, struct neutron_virt_counters)
#define NEUTRON_VIRT_HOST_ACCESS \
	_IOWR(NEUTRON_VIRT_IOCTL_TYPE, 0x49, struct neutron_virt_host_access)

#endif
