# SPDX-License-Identifier: MIT
# libneutron through the kernel, and under ThreadSanitizer. Each NAME_test.c here is a cmocka
# program that makes virtual NPUs of its own, so it runs in the guest only.

LIBRARY_GUEST_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/selftests/library/*_test.c))
# The unit tests that take their device from NEUTRON_TEST_DEVICE.
LIBRARY_DEVICE_TESTS := $(patsubst %.c,$(BUILD)/%, \
	$(wildcard tests/unit/npu/*_test.c tests/unit/compat/*_test.c))
# For programs that steer a virtual NPU and use the library. Give them STEERED_NPU_CPPFLAGS.
STEERED_NPU := $(call objects,$(addprefix tests/support/guest/,npu.c job.c dmabuf.c \
	vendor_client.c vendor_fixture.c) $(wildcard tests/support/*.c)) $(LIBFIRMWARE) $(LIBINTERNAL)
STEERED_NPU_CPPFLAGS := -Itests/unit -Itools/neutron-virtd

$(BUILD)/obj/tests/selftests/library/%.o: NEUTRON_CPPFLAGS += $(STEERED_NPU_CPPFLAGS) $(COMPAT_CPPFLAGS)

$(LIBRARY_GUEST_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,tests/selftests/library/board.c \
		tests/unit/compat/node.c) $(STEERED_NPU) $(LIBCOMPAT)
	$(call link,$(COMPAT_TEST_LIBS) -lcmocka $(LIBNEUTRON_LIBS))

.PHONY: check-runtime-guest check-runtime-threads
CHECKS += check-runtime-guest check-runtime-threads

check-runtime-guest: $(LIBRARY_GUEST_TESTS) $(LIBRARY_DEVICE_TESTS) vm-ready
	$(Q)$(VM_RUN) --no-device -- tests/selftests/library/in-guest $(BUILD)/bin/neutron-virtd \
		$(LIBRARY_GUEST_TESTS) -- $(LIBRARY_DEVICE_TESTS)

# ThreadSanitizer cannot cope with as much address randomisation as some kernels apply.
THREAD_TESTS := $(addprefix $(BUILD)/tsan/tests/unit/,npu/threads_test npu/job_test \
	compat/callers_test)
check-runtime-threads:
	+$(Q)$(MAKE) BUILD=$(BUILD)/tsan SANITIZE=thread $(THREAD_TESTS)
	$(Q)fixed=$$(setarch -R true 2>/dev/null && echo setarch -R); \
		for test in $(THREAD_TESTS); do $$fixed $$test || exit; done
