# SPDX-License-Identifier: MIT

FIRMWARE_IMAGE := $(BUILD)/firmware/neutron-virt.elf
FIRMWARE_IMAGE_OBJECT := $(call objects,tools/neutron-virtd/firmware/image.c)

# The firmware and the layers below it. It needs no libdrm, so it links statically for any guest.
LIBFIRMWARE := $(BUILD)/obj/libfirmware.a
LIBFIRMWARE_LIBS := -lm -pthread

ALL += $(BUILD)/bin/neutron-virtd $(FIRMWARE_IMAGE)

$(BUILD)/obj/tools/neutron-virtd/%.o: NEUTRON_CPPFLAGS += -Itools/neutron-virtd -Itools

$(LIBFIRMWARE): $(call objects,$(call sources_in,tools/neutron-virtd/firmware lib/base lib/format \
		lib/layout lib/sim) $(VIRT_OPS_SOURCES))
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/bin/neutron-virtd: $(call objects,$(wildcard tools/neutron-virtd/*.c) \
		tools/neutronctl/command.c tools/neutronctl/memory.c) $(LIBFIRMWARE)
	$(call link,$(LIBFIRMWARE_LIBS))

$(FIRMWARE_IMAGE_OBJECT): OBJECT_FLAGS := -fno-lto -fno-sanitize=all
$(FIRMWARE_IMAGE): $(FIRMWARE_IMAGE_OBJECT)
	$(call say,OBJCOPY)
	@mkdir -p $(@D)
	$(Q)$(OBJCOPY) -O binary -j .firmware $< $@
