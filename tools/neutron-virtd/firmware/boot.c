// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "firmware/image.h"
#include "firmware/internal.h"

#define WRONG_HANDSHAKE 0x07f80000

static bool segment_is_intact(struct firmware *firmware, const Elf32_Phdr *segment)
{
	const uint8_t *file = (const uint8_t *)&firmware_image + segment->p_offset;
	struct neutron_virt_violation violation;
	uint8_t loaded[2 * sizeof(firmware_image)];

	if (control_read(firmware, NEUTRON_VIRT_SPACE_TCM, segment->p_paddr, loaded,
			 segment->p_memsz))
		return false;
	for (uint32_t i = 0; i < segment->p_memsz; i++) {
		const uint8_t wanted = i < segment->p_filesz ? file[i] : 0;

		if (loaded[i] == wanted)
			continue;
		snprintf(violation.text, sizeof(violation.text),
			 "the firmware image is not intact: address %#x holds %#x instead of %#x",
			 segment->p_paddr + i, loaded[i], wanted);
		control_call(firmware, NEUTRON_VIRT_REPORT, &violation);
		return false;
	}
	return true;
}

void boot_firmware(struct firmware *firmware)
{
	const struct firmware_behaviour behaviour = behaviour_for_boot(firmware);

	if (!segment_is_intact(firmware, &firmware_image.segments[IMAGE_CODE]) ||
	    !segment_is_intact(firmware, &firmware_image.segments[IMAGE_DATA]))
		return;
	if (behaviour.rewrite_resetctrl)
		control_set(firmware, { REG_RESETCTRL, RESETCTRL_REWRITTEN });
	if (!wait_until(firmware, wait_deadline(behaviour.boot_us)))
		return;

	log_begin(firmware);
	log_line(firmware, "neutron-virtd " NEUTRON_VERSION ": booting");
	switch (behaviour.boot_fault) {
	case BOOT_NORMAL:
		firmware->up = true;
		control_set(firmware, { REG_STATUS, behaviour.idle }, { REG_ERROR, behaviour.idle },
			    { REG_RESULT, behaviour.idle }, { REG_APPCTRL, APPCTRL_READY });
		break;
	case BOOT_SILENT:
		break;
	case BOOT_BAD_HANDSHAKE:
		control_set(firmware, { REG_APPCTRL, WRONG_HANDSHAKE });
		break;
	case BOOT_HALT:
		mailbox_halt(firmware, FIRMWARE_CAUSE_INJECTED, true);
		break;
	}
}
