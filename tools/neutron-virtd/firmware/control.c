// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/ioctl.h>

#include "firmware/internal.h"

int control_call(struct firmware *firmware, unsigned long request, void *argument)
{
	return ioctl(firmware->control, request, argument) ? -errno : 0;
}

static int transfer(struct firmware *firmware, unsigned long request, uint32_t space,
		    uint32_t address, const void *data, uint32_t size)
{
	struct neutron_virt_transfer args = {
		.epoch = firmware->epoch,
		.space = space,
		.address = address,
		.size = size,
		.data = (uintptr_t)data,
	};

	return control_call(firmware, request, &args);
}

int control_read(struct firmware *firmware, uint32_t space, uint32_t address, void *data,
		 uint32_t size)
{
	return transfer(firmware, NEUTRON_VIRT_READ, space, address, data, size);
}

int control_write(struct firmware *firmware, uint32_t space, uint32_t address, const void *data,
		  uint32_t size)
{
	return transfer(firmware, NEUTRON_VIRT_WRITE, space, address, data, size);
}

int control_set_all(struct firmware *firmware, const struct register_write *writes, size_t count)
{
	struct neutron_virt_writes args = { .epoch = firmware->epoch, .count = count };

	if (count > ARRAY_SIZE(args.writes))
		return -E2BIG;
	memcpy(args.writes, writes, count * sizeof(*writes));
	return control_call(firmware, NEUTRON_VIRT_SET_REGISTERS, &args);
}

int firmware_raise_interrupt(struct firmware *firmware)
{
	return firmware->up ? control_set(firmware, { REG_APPSTATUS, APPSTATUS_DONE }) : -ESTALE;
}

struct neutron_virt_counters firmware_counters(struct firmware *firmware)
{
	struct neutron_virt_counters counters = { 0 };

	control_call(firmware, NEUTRON_VIRT_GET_COUNTERS, &counters);
	return counters;
}

int firmware_control_fd(struct firmware *firmware)
{
	return firmware->control;
}
