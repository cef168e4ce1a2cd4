# SPDX-License-Identifier: MIT

NEUTRONCTL := $(BUILD)/bin/neutronctl
NEUTRONCTL_OBJECTS := $(call objects,$(call sources_in,tools/neutronctl))
NEUTRONCTL_FORMAT_OBJECTS := $(call objects,$(call sources_in,tools/neutronctl/formats))
NEUTRONCTL_LIBS := -ljson-c -lpng -ljpeg -lstb

ALL += $(if $(shell grep -ls '^int neutron_model_from_memory' lib/*/*.c),$(NEUTRONCTL))

$(NEUTRONCTL_OBJECTS): NEUTRON_CPPFLAGS += -Itools

$(NEUTRONCTL): $(NEUTRONCTL_OBJECTS) $(LIBINTERNAL)
	$(call link,$(NEUTRONCTL_LIBS) $(LIBNEUTRON_LIBS))
