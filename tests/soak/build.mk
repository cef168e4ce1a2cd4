# SPDX-License-Identifier: MIT
# The long stress run. It is no part of `make check`, which only builds it.

SOAK_JOBS ?= 1000000
SOAK_SEED ?= 1
SOAK := $(BUILD)/tests/soak/soak

$(BUILD)/obj/tests/soak/%.o: NEUTRON_CPPFLAGS += -Itools/neutron-virtd \
	-isystem $(dir $(KSELFTEST_HARNESS))
$(BUILD)/obj/tests/soak/%.o: OBJECT_FLAGS := -Wno-sign-compare -Wno-missing-prototypes

.SECONDEXPANSION:
$(BUILD)/obj/tests/soak/soak.o: | $$(KSELFTEST_HARNESS)

$(SOAK): $(call objects,tests/soak/soak.c tests/support/guest/campaign.c \
		tests/support/guest/storm.c) $$(STEERED_NPU)
	$(call link,-lcmocka $(LIBNEUTRON_LIBS))

.PHONY: soak soak-program
CHECKS += soak-program

soak-program: $(SOAK)

soak: $(SOAK) vm-ready
	$(Q)$(VM_RUN) --no-device --timeout 86400 -- $(SOAK) $(SOAK_JOBS) $(SOAK_SEED)
