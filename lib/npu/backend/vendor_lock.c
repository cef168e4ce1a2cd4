// SPDX-License-Identifier: MIT
/*
 * Taking turns on NXP's node. Each cache sync in that driver flips one flag of the whole device with
 * no lock, so a sync, a job or a mapping beside another sync silently loses data.
 */
#include <fcntl.h>
#include <sys/file.h>

#include "base/clock.h"
#include "npu/backend/vendor.h"

#define RETRY_NS (500 * NS_PER_US)
/* No job of another process can take longer. */
#define PATIENCE_MS (DEVICE_MAX_TIMEOUT_MS + NEUTRON_DEFAULT_TIMEOUT_MS)

/* Whoever waits for the flock() holds a shared record lock, which is independent of it. */
static void announce_waiting(int fd, bool waiting)
{
	struct flock record = { .l_type = waiting ? F_RDLCK : F_UNLCK, .l_len = 1 };

	fcntl(fd, F_OFD_SETLK, &record);
}

static bool others_are_waiting(int fd)
{
	struct flock record = { .l_type = F_WRLCK, .l_len = 1 };

	return !fcntl(fd, F_OFD_GETLK, &record) && record.l_type != F_UNLCK;
}

static void defer_signals(struct vendor_device *vendor)
{
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGHUP);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGQUIT);
	sigaddset(&ending, SIGTERM);
	sigaddset(&ending, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &ending, &vendor->previous_signals);
}

void vendor_allow_signals(struct neutron_device *device)
{
	const struct vendor_device *vendor = device->state;

	pthread_sigmask(SIG_SETMASK, &vendor->previous_signals, NULL);
}

static int try_lock(int fd)
{
	return flock(fd, LOCK_EX | LOCK_NB) ? -errno : 0;
}

/*
 * A blocking flock() has no deadline, and lets a busy process take the lock back before a waiter
 * has woken. Here a process that sees waiters sleeps first, so one of them comes next.
 */
static int lock_node(const struct neutron_device *device, struct neutron_error *error)
{
	int fd = device->info.fd;
	int ret = others_are_waiting(fd) ? -EWOULDBLOCK : try_lock(fd);

	if (ret == -EWOULDBLOCK) {
		int64_t deadline_ns = monotonic_ns() + PATIENCE_MS * NS_PER_MS;

		announce_waiting(fd, true);
		do {
			thread_sleep(RETRY_NS);
			ret = try_lock(fd);
		} while (ret == -EWOULDBLOCK && monotonic_ns() < deadline_ns);
		announce_waiting(fd, false);
	}
	if (ret == -EWOULDBLOCK)
		return failure(
			error, -EBUSY,
			"another process has kept %s locked for %d s; 'lslocks' names it: continue or end it",
			device->name, PATIENCE_MS / 1000);
	return ret ? node_explain(device->name, ret, "lock the node", error) : 0;
}

int vendor_lock(struct neutron_device *device, struct neutron_error *error)
{
	struct vendor_device *vendor = device->state;
	int ret;

	pthread_mutex_lock(&vendor->lock);
	ret = lock_node(device, error);
	if (ret) {
		pthread_mutex_unlock(&vendor->lock);
		return ret;
	}
	/* If the process ends under a running job, the driver frees what the NPU still uses. */
	defer_signals(vendor);
	if (!atomic_load(&vendor->exiting))
		return 0;
	vendor_unlock(device);
	return failure(error, -ECANCELED, "the job was cancelled, because the process is exiting");
}

void vendor_unlock(struct neutron_device *device)
{
	struct vendor_device *vendor = device->state;
	sigset_t signals = vendor->previous_signals;

	flock(device->info.fd, LOCK_UN);
	pthread_mutex_unlock(&vendor->lock);
	/* Last, because a handler may call exit(). */
	pthread_sigmask(SIG_SETMASK, &signals, NULL);
}
