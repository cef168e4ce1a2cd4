// SPDX-License-Identifier: MIT
/* The life of a virtual NPU and of its thread. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/error.h"
#include "firmware/internal.h"

static void handle(struct firmware *firmware, const struct neutron_virt_event *event)
{
	if (event->type == NEUTRON_VIRT_EVENT_COMMAND) {
		mailbox_serve(firmware, event);
		return;
	}
	firmware->up = false;
	firmware->epoch = event->epoch;
	firmware->late_irq_at = NEVER;
	if (event->type == NEUTRON_VIRT_EVENT_START)
		boot_firmware(firmware);
}

static void serve_next_event(struct firmware *firmware)
{
	struct neutron_virt_event event;

	if (!control_call(firmware, NEUTRON_VIRT_NEXT_EVENT, &event))
		handle(firmware, &event);
}

static void *firmware_main(void *argument)
{
	struct firmware *firmware = argument;

	prctl(PR_SET_NAME, "neutron-fw");
	prctl(PR_SET_TIMERSLACK, 1UL);
	/* There is none yet, but asking keeps system sleep from freezing this thread. */
	serve_next_event(firmware);
	sem_post(&firmware->thread_is_ready);
	while (wait_for_event(firmware))
		serve_next_event(firmware);
	return NULL;
}

/* Signals are for the program's own threads. */
static int start_thread(struct firmware *firmware)
{
	sigset_t all, before;
	int ret;

	sem_init(&firmware->thread_is_ready, 0, 0);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	ret = pthread_create(&firmware->thread, NULL, firmware_main, firmware);
	while (!ret && sem_wait(&firmware->thread_is_ready))
		;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	firmware->has_thread = !ret;
	return -ret;
}

static int open_control(struct firmware *firmware, struct neutron_error *error)
{
	void *page;
	int ret;

	firmware->control = open(NEUTRON_VIRT_NODE, O_RDWR | O_CLOEXEC);
	if (firmware->control < 0) {
		ret = -errno;
		return failure(error, ret, "cannot open " NEUTRON_VIRT_NODE ": %s; %s",
			       strerror(-ret),
			       ret == -ENOENT ? "load the module with 'modprobe neutron_virt'" :
						"making a virtual NPU takes root");
	}
	page = mmap(NULL, 1, PROT_READ, MAP_SHARED, firmware->control, 0);
	if (page == MAP_FAILED) {
		ret = -errno;
		return failure(error, ret, "cannot map " NEUTRON_VIRT_NODE ": %s", strerror(-ret));
	}
	firmware->stopped = page;
	return 0;
}

static int start(struct firmware *firmware, const struct firmware_behaviour *behaviour,
		 struct neutron_error *error)
{
	int ret = open_control(firmware, error);

	if (ret)
		return ret;
	firmware->sim = sim_create();
	if (!firmware->sim)
		return out_of_memory(error);
	firmware->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	ret = firmware->wakeup < 0 ? -errno : firmware_behave(firmware, behaviour);
	if (!ret)
		ret = start_thread(firmware);
	return ret ? failure(error, ret, "cannot start the firmware: %s", strerror(-ret)) : 0;
}

int firmware_create(const struct firmware_behaviour *behaviour, struct firmware **result,
		    struct neutron_error *error)
{
	struct firmware *firmware = malloc(sizeof(*firmware));
	int ret;

	if (!firmware)
		return out_of_memory(error);
	*firmware = (struct firmware){
		.control = -1,
		.wakeup = -1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.log_lock = PTHREAD_MUTEX_INITIALIZER,
		.late_irq_at = NEVER,
	};
	ret = start(firmware, behaviour, error);
	if (ret)
		firmware_destroy(firmware);
	else
		*result = firmware;
	return ret;
}

void firmware_destroy(struct firmware *firmware)
{
	if (!firmware)
		return;
	if (firmware->has_thread) {
		firmware_unplug(firmware);
		firmware->quit = true;
		eventfd_write(firmware->wakeup, 1);
		pthread_join(firmware->thread, NULL);
	}
	mover_release(&firmware->mover);
	if (firmware->sim)
		sim_destroy(firmware->sim);
	if (firmware->stopped)
		munmap((void *)firmware->stopped, 1);
	if (firmware->wakeup >= 0)
		close(firmware->wakeup);
	if (firmware->control >= 0)
		close(firmware->control);
	free(firmware);
}

static int copy_name(char *field, size_t size, const char *name, struct neutron_error *error)
{
	if (!name[0] || (size_t)snprintf(field, size, "%s", name) >= size)
		return failure(error, -EINVAL, "the name '%s' must have 1 to %zu bytes", name,
			       size - 1);
	return 0;
}

int firmware_plug(struct firmware *firmware, const struct firmware_board *board,
		  struct firmware_paths *paths, struct neutron_error *error)
{
	struct neutron_virt_plug plug = { .flags = board->flags |
						   NEUTRON_VIRT_PLUG_VENDOR(board->vendor) };
	int ret;

	if (board->vendor && board->flags)
		return failure(error, -EINVAL,
			       "the stand-in for " FIRMWARE_VENDOR_NODE
			       " needs a board with an IOMMU and an interrupt");
	ret = copy_name(plug.target, sizeof(plug.target), board->target ?: "virt", error);
	if (!ret)
		ret = copy_name(plug.firmware, sizeof(plug.firmware),
				board->image ?: FIRMWARE_IMAGE_NAME, error);
	if (ret)
		return ret;
	ret = control_call(firmware, NEUTRON_VIRT_PLUG, &plug);
	if (ret == -EEXIST)
		return failure(error, ret,
			       "another virtual NPU has " FIRMWARE_VENDOR_NODE
			       "; stop its neutron-virtd first");
	if (ret)
		return failure(error, ret, "cannot plug the virtual NPU in: %s", strerror(-ret));

	snprintf(paths->name, sizeof(paths->name), "%s", plug.name);
	snprintf(paths->sysfs, sizeof(paths->sysfs), "/sys/bus/platform/devices/%s", plug.name);
	if (board->vendor)
		snprintf(paths->node, sizeof(paths->node), FIRMWARE_VENDOR_NODE);
	else
		firmware_find_node(paths);
	return 0;
}

void firmware_unplug(struct firmware *firmware)
{
	control_call(firmware, NEUTRON_VIRT_UNPLUG, NULL);
}

int firmware_find_node(struct firmware_paths *paths)
{
	char path[sizeof(paths->sysfs) + sizeof("/accel")];
	const struct dirent *entry;
	DIR *directory;

	paths->node[0] = '\0';
	snprintf(path, sizeof(path), "%s/accel", paths->sysfs);
	directory = opendir(path);
	if (!directory)
		return -ENODEV;
	while ((entry = readdir(directory))) {
		if (entry->d_name[0] != '.')
			snprintf(paths->node, sizeof(paths->node), "/dev/accel/%.16s",
				 entry->d_name);
	}
	closedir(directory);
	return paths->node[0] ? 0 : -ENODEV;
}
