# SPDX-License-Identifier: MIT
# libneutron through the kernel, and under ThreadSanitizer. Each NAME_test.c here is a cmocka
# program that makes virtual NPUs of its own, so it runs in the guest only.

RUNTIME_GUEST_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/runtime/*_test.c))
# The unit tests that take their device from NEUTRON_TEST_DEVICE.
RUNTIME_DEVICE_TESTS := $(patsubst %.c,$(BUILD)/%, \
	$(wildcard tests/unit/runtime/*_test.c tests/unit/compat/*_test.c))
# For programs that steer a virtual NPU and use the library. Give them RUNTIME_RIG_CPPFLAGS.
RUNTIME_RIG := $(call objects,tests/selftests/support/npu.c tests/selftests/support/job.c \
	$(wildcard tests/unit/support/*.c)) $(LIBFIRMWARE) $(LIBINTERNAL)
RUNTIME_RIG_CPPFLAGS := -Itests/unit -Itests/selftests -Itools/neutron-virtd

$(BUILD)/obj/tests/runtime/%.o: NEUTRON_CPPFLAGS += $(RUNTIME_RIG_CPPFLAGS) $(COMPAT_CPPFLAGS)

$(RUNTIME_GUEST_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,tests/runtime/board.c \
		tests/unit/compat/node.c) $(RUNTIME_RIG) $(LIBCOMPAT)
	$(call link,$(COMPAT_TEST_LIBS) -lcmocka $(LIBNEUTRON_LIBS))

.PHONY: check-runtime-guest check-runtime-threads
CHECKS += check-runtime-guest check-runtime-threads

check-runtime-guest: $(RUNTIME_GUEST_TESTS) $(RUNTIME_DEVICE_TESTS) vm-ready
	$(Q)$(VM_RUN) --no-device -- tests/runtime/in-guest $(BUILD)/bin/neutron-virtd \
		$(RUNTIME_GUEST_TESTS) -- $(RUNTIME_DEVICE_TESTS)

# ThreadSanitizer cannot cope with as much address randomisation as some kernels apply.
THREAD_TESTS := $(addprefix $(BUILD)/tsan/tests/unit/,runtime/threads_test runtime/job_test \
	compat/callers_test)
check-runtime-threads:
	+$(Q)$(MAKE) BUILD=$(BUILD)/tsan SANITIZE=thread $(THREAD_TESTS)
	$(Q)fixed=$$(setarch -R true 2>/dev/null && echo setarch -R); \
		for test in $(THREAD_TESTS); do $$fixed $$test || exit; done
