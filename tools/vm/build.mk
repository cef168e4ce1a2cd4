# SPDX-License-Identifier: MIT
# A recipe that needs a guest depends on vm-ready and calls $(VM_RUN) -- COMMAND.

VM_RUN = BUILD=$(abspath $(BUILD)) tools/vm/run --no-build --kernel $(KERNEL)

# The debug kernel is for arm64, so its programs are built apart.
ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_BUILD := $(BUILD)/arm64
arm64_make = $(MAKE) BUILD=$(ARM64_BUILD) CC=$(ARM64_CC) LDFLAGS=-static

.PHONY: vm-ready vm-programs

vm-programs: $(if $(wildcard tools/neutron-virtd/build.mk),$(BUILD)/bin/neutron-virtd \
	$(BUILD)/firmware/neutron-virt.elf)

ifeq ($(KERNEL),debug)
vm-ready: modules
	+$(Q)$(arm64_make) vm-programs
else
vm-ready: modules vm-programs
endif

# The selftests include the harness from here: depend on it, and add -isystem $(dir ...).
KSELFTEST_HARNESS := $(BUILD)/kselftest/kselftest_harness.h

$(KSELFTEST_HARNESS):
	@mkdir -p $(@D)
	$(Q)source=$(LINUX_SOURCE) && \
		cp "$$source"/tools/testing/selftests/kselftest.h $(@D) && \
		cp "$$source"/tools/testing/selftests/$(@F) $@

# `make check-busy` is `make check`, or the BUSY_GOALS, on a machine with no CPU time to spare.
BUSY_GOALS ?= check

.PHONY: check-busy
check-busy:
	+$(Q)tools/vm/beside-load $(MAKE) $(BUSY_GOALS)
