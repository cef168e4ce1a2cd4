# SPDX-License-Identifier: MIT
# libneutron-runner: whole models, on libneutron's public API.

RUNNER_MAP := lib/runner/libneutron-runner.map
RUNNER_LIBS := $(FRAME_LIBS) -lm
RUNNER_OBJECTS := $(call objects,$(call sources_in,lib/runner)) $(FRAME_OBJECTS)
RUNNER_SHARED := $(BUILD)/lib/libneutron-runner.so
RUNNER_STATIC := $(BUILD)/lib/libneutron-runner.a

ALL += $(RUNNER_SHARED) $(RUNNER_STATIC)

# The library takes hidden copies of those members that it needs.
RUNNER_PARTS := $(BUILD)/obj/librunner-parts.a
$(RUNNER_PARTS): $(call objects,$(call sources_in,$(addprefix lib/,base format layout ops ir)))

$(RUNNER_SHARED).$(VERSION): private SHARED_FLAGS := -shared \
	-Wl,-soname,libneutron-runner.so.$(SOVERSION),--version-script=$(RUNNER_MAP) \
	-Wl,-rpath,'$$ORIGIN' $(if $(SANITIZE),,-z defs)
$(RUNNER_SHARED).$(VERSION): $(RUNNER_OBJECTS) $(RUNNER_PARTS) $(RUNNER_MAP) $(LIBNEUTRON_SHARED)
	$(call link,$(SHARED_FLAGS) $(LIBNEUTRON_SHARED) $(RUNNER_LIBS))

$(RUNNER_SHARED): $(RUNNER_SHARED).$(VERSION)
	$(Q)ln -sf $(<F) $@.$(SOVERSION)
	$(Q)ln -sf $(<F) $@

$(BUILD)/obj/libneutron-runner.o: $(RUNNER_OBJECTS) $(RUNNER_PARTS) $(RUNNER_MAP)
	$(link_public_object)

$(RUNNER_STATIC): $(BUILD)/obj/libneutron-runner.o
$(RUNNER_STATIC) $(RUNNER_PARTS):
	$(archive)
