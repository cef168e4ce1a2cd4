# SPDX-License-Identifier: MIT
# Each NAME_test.c is one kselftest program, linked with tests/support/guest and the firmware.
# SELFTESTS="NAME_test ..." selects some of them.

SELFTEST_BUILD := $(BUILD)/tests/selftests
SELFTESTS ?= $(basename $(notdir $(wildcard tests/selftests/*_test.c))) $(COMPAT_SELFTEST)
SELFTEST_SUPPORT := $(call objects,$(wildcard tests/support/guest/*.c) \
	tests/support/tiny_job.c)

# The ioctl ABI is tested from a 32-bit program too.
COMPAT_CC ?= i686-linux-gnu-gcc
COMPAT_SELFTEST := $(and $(filter x86_64-%,$(MACHINE)),$(wildcard tests/selftests/abi_test.c),abi_test_32)

$(BUILD)/obj/tests/selftests/%.o $(BUILD)/obj/tests/support/guest/%.o: NEUTRON_CPPFLAGS += \
	-Itools/neutron-virtd -isystem $(dir $(KSELFTEST_HARNESS))
# The harness compares values of any two types, and defines functions without prototypes.
$(BUILD)/obj/tests/selftests/%.o: OBJECT_FLAGS := -Wno-sign-compare -Wno-missing-prototypes

.SECONDEXPANSION:
$(call objects,$(wildcard tests/selftests/*.c tests/support/guest/*.c)): | $$(KSELFTEST_HARNESS)

$(SELFTEST_BUILD)/%_test: $(BUILD)/obj/tests/selftests/%_test.o $(SELFTEST_SUPPORT) $(LIBFIRMWARE)
	$(call link,$(LIBFIRMWARE_LIBS))

$(SELFTEST_BUILD)/race_test: $(call objects,$(wildcard tests/selftests/race/*.c))

$(SELFTEST_BUILD)/abi_test_32: $(SELFTEST_BUILD)/abi_test
	+$(Q)$(MAKE) BUILD=$(BUILD)/i686 CC="$(COMPAT_CC) -msse2" LDFLAGS=-static SANITIZE= \
		$(BUILD)/i686/tests/selftests/abi_test
	$(Q)cp $(BUILD)/i686/tests/selftests/abi_test $@

$(SELFTEST_BUILD)/run: tests/selftests/run
	$(Q)install -D $< $@

.PHONY: selftests check-selftests
CHECKS += check-selftests

selftests: $(addprefix $(SELFTEST_BUILD)/,run $(SELFTESTS))

check-selftests: selftests vm-ready
	$(Q)$(VM_RUN) --no-device -- $(SELFTEST_BUILD)/run $(SELFTESTS)
