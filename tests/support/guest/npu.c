// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"
#include "support/guest/job.h"
#include "support/guest/npu.h"

#define DRIVER "/sys/bus/platform/drivers/neutron"
#define PARAMETERS "/sys/module/neutron/parameters/"
#define FIRMWARE_TIMEOUT PARAMETERS "firmware_timeout_ms"

static unsigned int npu_count;
static char usual_firmware_timeout[16];

int driver_set_parameter(const char *name, unsigned int value)
{
	char path[PATH_MAX], text[16];

	snprintf(path, sizeof(path), PARAMETERS "%s", name);
	snprintf(text, sizeof(text), "%u", value);
	return write_text(path, text);
}

int npu_set_firmware_timeout(unsigned int ms)
{
	return driver_set_parameter("firmware_timeout_ms", ms);
}

int npu_create(struct npu *npu, const struct firmware_board *board,
	       const struct firmware_behaviour *behaviour)
{
	struct neutron_error error;
	int ret;

	*npu = (struct npu){ .quiet = behaviour && behaviour->hardware & NEUTRON_VIRT_QUIET };
	ret = firmware_create(behaviour ?: &(struct firmware_behaviour){ 0 }, &npu->firmware,
			      &error);
	if (!ret)
		ret = firmware_plug(npu->firmware, board ?: &(struct firmware_board){ 0 },
				    &npu->paths, &error);
	if (npu->firmware && !npu_count++) {
		read_text(FIRMWARE_TIMEOUT, usual_firmware_timeout, sizeof(usual_firmware_timeout));
		npu_set_firmware_timeout(PATIENCE_MS);
	}
	if (ret) {
		printf("# %s\n", error.message);
		fflush(stdout);
		return ret;
	}
	return npu->paths.node[0] ? 0 : -ENODEV;
}

int npu_destroy(struct npu *npu)
{
	struct neutron_virt_counters counters;

	if (!npu->firmware)
		return 0;
	npu_unplug(npu);
	counters = npu_counters(npu);
	firmware_destroy(npu->firmware);
	npu->firmware = NULL;
	if (!--npu_count)
		write_text(FIRMWARE_TIMEOUT, usual_firmware_timeout);
	if (!counters.violations)
		return 0;
	if (!npu->quiet)
		dprintf(STDOUT_FILENO, "# protocol violation: %s\n", counters.violation);
	return -EPROTO;
}

int npu_open(const struct npu *npu)
{
	const int fd = open(npu->paths.node, O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

struct drm_neutron_counters driver_counters(int fd)
{
	struct drm_neutron_counters counters;
	struct drm_neutron_query query = {
		.type = DRM_NEUTRON_QUERY_COUNTERS,
		.size = sizeof(counters),
		.pointer = (uintptr_t)&counters,
	};

	/* No test expects these values, so a failed query shows. */
	memset(&counters, 0xff, sizeof(counters));
	call(fd, DRM_IOCTL_NEUTRON_QUERY, &query);
	return counters;
}

bool npu_holds_nothing(const struct npu *npu)
{
	const struct neutron_virt_counters seen = npu_counters(npu);

	return !seen.dma_bytes && !seen.domains && !seen.powered && !seen.clocks;
}

int npu_unbind(struct npu *npu)
{
	return write_text(DRIVER "/unbind", npu->paths.name);
}

int npu_bind(struct npu *npu)
{
	return write_text(DRIVER "/bind", npu->paths.name) ?: firmware_find_node(&npu->paths);
}

void npu_unplug(struct npu *npu)
{
	firmware_unplug(npu->firmware);
}

bool npu_keep_powered(const struct npu *npu)
{
	return !npu_write(npu, "power/autosuspend_delay_ms", "3600000");
}

bool npu_power_off(const struct npu *npu)
{
	return !npu_write(npu, "power/autosuspend_delay_ms", "0") &&
	       eventually(!npu_counters(npu).powered) && npu_keep_powered(npu);
}

int npu_read(const struct npu *npu, const char *attribute, char *text, size_t size)
{
	char path[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), "%s/%s", npu->paths.sysfs, attribute);
	length = read_text(path, text, size);
	if (length > 0 && text[length - 1] == '\n')
		text[length - 1] = '\0';
	return length < 0 ? (int)length : 0;
}

long long npu_read_number(const struct npu *npu, const char *attribute)
{
	char text[32], *end;
	const int ret = npu_read(npu, attribute, text, sizeof(text));
	long long number;

	if (ret)
		return ret;
	number = strtoll(text, &end, 0);
	return end == text || *end ? -EINVAL : number;
}

int npu_write(const struct npu *npu, const char *attribute, const char *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", npu->paths.sysfs, attribute);
	return write_text(path, text);
}

ssize_t npu_read_debugfs(const struct npu *npu, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/kernel/debug/accel/%s/%s", npu->paths.name, name);
	return read_text(path, text, size);
}

ssize_t read_text(const char *path, char *text, size_t size)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = 0, got = 0;

	text[0] = '\0';
	if (fd < 0)
		return -errno;
	while ((size_t)length < size - 1 && (got = read(fd, text + length, size - 1 - length)) > 0)
		length += got;
	text[length] = '\0';
	if (got < 0)
		length = -errno;
	close(fd);
	return length;
}

int write_text(const char *path, const char *text)
{
	const int fd = open(path, O_WRONLY | O_CLOEXEC);
	int ret;

	if (fd < 0)
		return -errno;
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

long long read_labelled_number(const char *path, const char *label)
{
	char text[8192];
	const char *found = read_text(path, text, sizeof(text)) > 0 ? strstr(text, label) : NULL;

	return found ? strtoll(found + strlen(label), NULL, 0) : -ENOENT;
}

void sleep_ms(unsigned int ms)
{
	struct timespec left = { ms / 1000, ms % 1000 * NS_PER_MS };

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

bool back_off(int64_t since)
{
	const int64_t waited_ms = (monotonic_ns() - since) / NS_PER_MS;

	sleep_ms(MIN(2 + waited_ms / 4, 100));
	return waited_ms < PATIENCE_MS;
}
