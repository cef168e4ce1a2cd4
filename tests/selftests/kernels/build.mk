# SPDX-License-Identifier: MIT
# The selftests on the other two guest kernels, and the tests of the guest itself.

DEVICETREE_TEST := tests/selftests/kernels/devicetree_test

$(BUILD)/obj/$(DEVICETREE_TEST).o: | $(KSELFTEST_HARNESS)

.SECONDEXPANSION:
$(BUILD)/$(DEVICETREE_TEST): $(BUILD)/obj/$(DEVICETREE_TEST).o $$(SELFTEST_SUPPORT) $(LIBFIRMWARE)
	$(call link,$(LIBFIRMWARE_LIBS))

.PHONY: check-next check-debug debug-ready $(addprefix check-debug-,selftests devicetree stress race)

check-next:
	+$(Q)$(MAKE) $(ALL_CORES) KERNEL=next check-selftests

# The selftests hold short runs of two tests; STRESS_JOBS=10000 and RACE_SECONDS=1200 add long ones.
check-debug:
	+$(Q)$(MAKE) $(ALL_CORES) KERNEL=debug check-debug-selftests check-debug-devicetree \
		$(if $(STRESS_JOBS),check-debug-stress) $(if $(RACE_SECONDS),check-debug-race)

debug-ready: vm-ready
	+$(Q)$(arm64_make) selftests $(ARM64_BUILD)/$(DEVICETREE_TEST)

# Only the names that the caller chose are passed: the default list is this machine's.
check-debug-selftests: debug-ready
	$(Q)$(VM_RUN) --no-device --timeout 14400 -- $(ARM64_BUILD)/tests/selftests/run \
		$(if $(filter file,$(origin SELFTESTS)),,$(SELFTESTS))

check-debug-devicetree: debug-ready
	$(Q)$(VM_RUN) --no-device --devicetree tests/selftests/kernels/plain-memory.dtsi -- \
		$(ARM64_BUILD)/$(DEVICETREE_TEST)

check-debug-stress: debug-ready
	$(Q)$(VM_RUN) --no-device --timeout 86400 -- $(ARM64_BUILD)/tests/selftests/stress_test \
		$(or $(STRESS_JOBS),10000) $(STRESS_SEED)

# In real time, so that the seconds are true ones and the two CPUs run at once.
check-debug-race: debug-ready
	$(Q)$(VM_RUN) --no-device --real-time --timeout 86400 -- \
		$(ARM64_BUILD)/tests/selftests/race_test $(or $(RACE_SECONDS),1200) $(RACE_SEED)

.PHONY: check-vm
CHECKS += check-vm

check-vm:
	$(Q)bats --print-output-on-failure tests/selftests/kernels/vm.bats
