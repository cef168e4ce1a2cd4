// SPDX-License-Identifier: MIT
/* A device behind NXP's driver: opening it, and its buffers. */
#include "npu/backend/vendor.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "npu/backend/queue.h"

/* Only generation D has this parameter. */
#define POWER_MODE_PARAMETER "/sys/module/neutron/parameters/power_mode"
/* The driver powers an unused NPU off after a second. */
#define POWER_OFF_MS 2000
#define POWER_POLL_NS (50 * NS_PER_MS)
#define EXIT_PATIENCE_S 5

int vendor_call(int fd, unsigned long request, void *argument)
{
	int ret;

	do
		ret = ioctl(fd, request, argument);
	while (ret < 0 && errno == EINTR);
	return ret < 0 ? -errno : ret;
}

int vendor_sync(const struct neutron_device *device, const struct buffer *buffer,
		struct region region, enum vendor_direction direction, struct neutron_error *error)
{
	struct vendor_cache_sync sync = { buffer->fd, region.offset, region.size, direction };
	int ret = 0;

	/* The driver's own test wraps at 32 bits, and it syncs a range even as it refuses it. */
	if ((uint64_t)region.offset + region.size > buffer->size)
		ret = -ERANGE;
	else if (region.size)
		ret = vendor_call(device->info.fd, VENDOR_CACHE_SYNC, &sync);
	return ret ? node_explain(device->name, ret, "sync a job buffer", error) : 0;
}

/* A job holds no reference to its buffer, so one that never ended needs ours. */
void vendor_strand(struct vendor_device *vendor, const struct buffer *buffer)
{
	struct buffer *grown;

	for (size_t i = 0; i < vendor->stranded_count; i++)
		if (vendor->stranded[i].address == buffer->address)
			return;
	grown = reallocarray(vendor->stranded, vendor->stranded_count + 1, sizeof(*grown));
	/* Without memory to note it in, the reference is simply never dropped. */
	if (!grown) {
		fcntl(buffer->fd, F_DUPFD_CLOEXEC, 0);
		return;
	}
	vendor->stranded = grown;
	grown[vendor->stranded_count++] = (struct buffer){
		.fd = fcntl(buffer->fd, F_DUPFD_CLOEXEC, 0),
		.address = buffer->address,
	};
}

void vendor_release_stranded(struct vendor_device *vendor)
{
	while (vendor->stranded_count)
		close(vendor->stranded[--vendor->stranded_count].fd);
}

static bool powers_off(const struct vendor_device *vendor)
{
	int64_t deadline_ns = monotonic_ns() + POWER_OFF_MS * NS_PER_MS;
	char status[16];

	while (node_read(vendor->number, "power/runtime_status", status, sizeof(status))) {
		if (!strcmp(status, "suspended"))
			return true;
		if (monotonic_ns() >= deadline_ns)
			break;
		thread_sleep(POWER_POLL_NS);
	}
	return false;
}

static void vendor_close(struct neutron_device *device)
{
	struct vendor_device *vendor = device->state;

	queue_destroy(device);
	if (!device->inherited) {
		/* While a hung NPU has power, its buffers stay until the process ends. */
		if (vendor->stranded_count && powers_off(vendor))
			vendor_release_stranded(vendor);
		pthread_mutex_destroy(&vendor->lock);
		free(vendor->stranded);
	}
	free(vendor);
}

static int vendor_check(struct neutron_device *device, struct neutron_error *error)
{
	struct stat status;

	/* The driver has no query, but the node is removed with its device. */
	if (fstat(device->info.fd, &status) || !status.st_nlink)
		return node_is_gone(device->name, error);
	return 0;
}

/* A copy of a job's descriptor would keep that job in the kernel's queue. */
static void vendor_in_child(struct neutron_device *device)
{
	struct vendor_device *vendor = device->state;
	int job_fd = atomic_exchange(&vendor->job_fd, -1);

	if (job_fd >= 0)
		close(job_fd);
}

/* Let the running job end and start no other, because exit() would free its memory under it. */
static void vendor_at_exit(struct neutron_device *device)
{
	struct vendor_device *vendor = device->state;
	struct timespec deadline;

	atomic_store(&vendor->exiting, true);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += EXIT_PATIENCE_S;
	if (!pthread_mutex_timedlock(&vendor->lock, &deadline))
		pthread_mutex_unlock(&vendor->lock);
}

static int allocate(const struct neutron_device *device, struct buffer *buffer,
		    struct neutron_error *error)
{
	struct vendor_buffer_create create = { .size = buffer->size };
	int fd = vendor_call(device->info.fd, VENDOR_BUFFER_CREATE, &create);

	if (fd == -ENOMEM)
		return failure(
			error, fd,
			"%s has no room for a job buffer of %zu MiB of contiguous memory; load models early, drop the page cache (echo 3 >/proc/sys/vm/drop_caches), or enlarge the CMA pool",
			device->name, buffer->size >> 20);
	if (fd < 0)
		return node_explain(device->name, fd, "create a job buffer", error);
	buffer->fd = fd;
	buffer->address = create.address;
	return 0;
}

/* A job must be able to bring the stock firmware back, in case another program replaced it. */
static int attach_firmware(const struct neutron_device *device, const struct buffer *buffer)
{
	struct vendor_firmware_load load = { .buffer_fd = buffer->fd };

	return vendor_call(device->info.fd, VENDOR_FIRMWARE_LOAD, &load);
}

static int set_up(const struct neutron_device *device, struct buffer *buffer,
		  struct neutron_error *error)
{
	struct stat status;
	int ret;

	if (buffer->address % VENDOR_BASE_ALIGNMENT ||
	    buffer->address > VENDOR_ADDRESS_LIMIT - buffer->size)
		return failure(
			error, -EFAULT,
			"%s placed a job buffer at 0x%llx, where the NPU cannot use it; the kernel needs CONFIG_CMA_ALIGNMENT of 8 or more",
			device->name, (unsigned long long)buffer->address);
	ret = attach_firmware(device, buffer);
	if (ret == -ENOENT)
		return failure(
			error, -ENOPKG,
			"%s: the firmware file NeutronFirmware.elf is missing; install it in /lib/firmware",
			device->name);
	if (ret)
		return node_explain(device->name, ret, "load NeutronFirmware.elf", error);

	if (fstat(buffer->fd, &status))
		return node_explain(device->name, -errno, "examine a job buffer", error);
	buffer->inode = status.st_ino;
	buffer->data = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED, buffer->fd, 0);
	if (buffer->data == MAP_FAILED)
		return node_explain(device->name, -errno, "map a job buffer", error);
	return 0;
}

static int vendor_buffer_create(struct neutron_device *device, struct buffer *buffer,
				struct neutron_error *error)
{
	int ret = vendor_lock(device, error);

	if (ret)
		return ret;
	ret = allocate(device, buffer, error) ?: set_up(device, buffer, error);
	if (ret && buffer->fd >= 0)
		close(buffer->fd);
	vendor_unlock(device);
	return ret;
}

static void vendor_buffer_destroy(struct neutron_device *device, const struct buffer *buffer)
{
	munmap(buffer->data, buffer->size);
	if (buffer->fd >= 0)
		close(buffer->fd);
}

/* All of it: the zeros of a new buffer are dirty in the cache, and would overwrite results. */
static int vendor_buffer_sync(struct neutron_device *device, const struct buffer *buffer,
			      size_t size, struct neutron_error *error)
{
	int ret = vendor_lock(device, error);

	if (ret)
		return ret;
	ret = vendor_sync(device, buffer, (struct region){ 0, buffer->size }, VENDOR_TO_DEVICE,
			  error);
	vendor_unlock(device);
	return ret;
}

static const struct backend vendor_backend = {
	.close = vendor_close,
	.check = vendor_check,
	.in_child = vendor_in_child,
	.at_exit = vendor_at_exit,
	.buffer_create = vendor_buffer_create,
	.buffer_destroy = vendor_buffer_destroy,
	.buffer_sync = vendor_buffer_sync,
	QUEUE_OPERATIONS,
};

/*
 * Each older generation lacks an ioctl of the next. No job is tried: one of the wrong size may be
 * taken with its fields misread.
 */
static const char *older_generation(const struct neutron_device *device, const struct buffer *probe)
{
	if (probe->address >> 32)
		return NULL;
	if (vendor_sync(device, probe, (struct region){ 0, probe->size }, VENDOR_TO_DEVICE, NULL) !=
	    -EINVAL)
		return "generation C, or an early D that cannot be told from it (lf-6.6.52 to lf-6.12.3)";
	if (attach_firmware(device, probe) != -EINVAL)
		return "generation B (2024)";
	return "generation A (early 2024)";
}

static int check_generation(struct neutron_device *device, struct neutron_error *error)
{
	struct buffer probe = { .size = VENDOR_BASE_ALIGNMENT };
	const char *older = NULL;
	int ret;

	if (!access(POWER_MODE_PARAMETER, F_OK))
		return 0;
	ret = vendor_lock(device, error);
	if (ret)
		return ret;
	ret = allocate(device, &probe, error);
	if (!ret) {
		older = older_generation(device, &probe);
		close(probe.fd);
	}
	vendor_unlock(device);
	if (!older)
		return ret;
	return failure(
		error, -ENOTSUP,
		"%s has NXP's driver of %s, and only generation D is supported; update the board to a BSP with Linux 6.12.49 or later",
		device->name, older);
}

int vendor_backend_open(struct neutron_device *device, const struct node *node,
			struct neutron_error *error)
{
	struct vendor_device *vendor = calloc(1, sizeof(*vendor));
	int ret;

	if (!vendor)
		return out_of_memory(error);
	vendor->number = node->number;
	atomic_init(&vendor->job_fd, -1);
	pthread_mutex_init(&vendor->lock, NULL);
	_Static_assert(sizeof(vendor->target) == sizeof(node->info.target), "one holds the other");
	memcpy(vendor->target, node->info.target, sizeof(vendor->target));

	device->backend = &vendor_backend;
	device->state = vendor;
	device->info.target = vendor->target;
	device->info.max_timeout_ms = DEVICE_MAX_TIMEOUT_MS;
	device->info.max_buffer_bytes = LIMIT_JOB_BUFFER_BYTES;
	ret = check_generation(device, error) ?: queue_create(device, vendor_run, error);
	if (ret)
		vendor_close(device);
	return ret;
}
