/* SPDX-License-Identifier: MIT */
/* A virtual NPU for one test. Functions that return int give a negative errno on failure. */
#ifndef SUPPORT_NPU_H
#define SUPPORT_NPU_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <drm/neutron_accel.h>

#include "base/clock.h"
#include "firmware/firmware.h"

/* How long a test waits for what must happen. */
#define PATIENCE_MS 60000

struct npu {
	struct firmware *firmware;
	struct firmware_paths paths; /* .node, .sysfs and .name */
	bool quiet; /* it was created with NEUTRON_VIRT_QUIET */
};

/* Either argument may be NULL. -ENODEV if the driver did not bind; @npu is usable even then. */
int npu_create(struct npu *npu, const struct firmware_board *board,
	       const struct firmware_behaviour *behaviour);
/* -EPROTO, and a diagnostic, if there was a protocol violation. */
int npu_destroy(struct npu *npu);

/*
 * How long the driver waits for an answer of the firmware. While an NPU of a test exists that is
 * PATIENCE_MS, so shorten it when no answer will come.
 */
int npu_set_firmware_timeout(unsigned int ms);

/* Set one of the driver's module parameters. */
int driver_set_parameter(const char *name, unsigned int value);

/* A new client's descriptor. */
int npu_open(const struct npu *npu);

/* npu_behave(&npu, .fault = FAULT_HANG, .fault_count = 1); npu_behave(&npu) makes it healthy. */
#define npu_behave(npu, ...) \
	firmware_behave((npu)->firmware, &(struct firmware_behaviour){ __VA_ARGS__ })

static inline struct neutron_virt_counters npu_counters(const struct npu *npu)
{
	return firmware_counters(npu->firmware);
}

/* No DMA mapping, IOMMU domain, power or clock. */
bool npu_holds_nothing(const struct npu *npu);

/* The driver's own counters, through any of its descriptors. */
struct drm_neutron_counters driver_counters(int fd);

int npu_unbind(struct npu *npu);
int npu_bind(struct npu *npu);
void npu_unplug(struct npu *npu);

/* Each returns whether it worked, and leaves autosuspend too slow to interfere with a test. */
bool npu_power_off(const struct npu *npu);
bool npu_keep_powered(const struct npu *npu);

/* Attributes of the platform device, such as "power/control". Text loses its final newline. */
int npu_read(const struct npu *npu, const char *attribute, char *text, size_t size);
long long npu_read_number(const struct npu *npu, const char *attribute);
int npu_write(const struct npu *npu, const char *attribute, const char *text);
/* Read a file of the driver's debugfs directory, and return its length. */
ssize_t npu_read_debugfs(const struct npu *npu, const char *name, char *text, size_t size);

/* Whole files. Reading adds a NUL and returns the length. */
ssize_t read_text(const char *path, char *text, size_t size);
int write_text(const char *path, const char *text);

/* The number that follows @label in a file, in any base that C writes; -ENOENT if it is not there. */
long long read_labelled_number(const char *path, const char *label);

void sleep_ms(unsigned int ms);
/* Sleep, the longer the more time has passed @since. False once that is PATIENCE_MS. */
bool back_off(int64_t since);

/* Whether @condition came true within PATIENCE_MS: eventually(npu_counters(&npu).jobs == 1). */
#define eventually(condition)                                         \
	({                                                            \
		const int64_t since = monotonic_ns();                 \
		bool came_true;                                       \
                                                                      \
		while (!(came_true = (condition)) && back_off(since)) \
			;                                             \
		came_true;                                            \
	})

#endif
