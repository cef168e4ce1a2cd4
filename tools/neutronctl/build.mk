# SPDX-License-Identifier: MIT

NEUTRONCTL := $(BUILD)/bin/neutronctl
NEUTRONCTL_OBJECTS := $(call objects,$(call sources_in,tools/neutronctl) $(LABELS_SOURCES))
NEUTRONCTL_LIBS := -ljson-c -lpng -ljpeg -lturbojpeg -lexif -lstb $(FRAME_LIBS)

ALL += $(NEUTRONCTL)

$(NEUTRONCTL_OBJECTS): NEUTRON_CPPFLAGS += -Itools

$(call objects,tools/neutronctl/known-answer/known_answer.c): \
	$(addprefix tools/neutronctl/known-answer/,model.tflite inputs.bin outputs.bin)

$(NEUTRONCTL): $(NEUTRONCTL_OBJECTS) $(LIBINTERNAL)
	$(call link,$(NEUTRONCTL_LIBS) $(LIBNEUTRON_LIBS))
