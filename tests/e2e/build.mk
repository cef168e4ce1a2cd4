# SPDX-License-Identifier: MIT
# E2E=NAME selects NAME.bats of either directory, and FILTER=REGEX some of its tests.

E2E ?= *
E2E_OPTIONS = --print-output-on-failure $(if $(FILTER),--filter '$(FILTER)')

.PHONY: check-e2e check-e2e-guest
CHECKS += check-e2e check-e2e-guest

# Some tests run make themselves, and should find nothing left to build.
check-e2e: all vm-ready
	$(Q)BUILD=$(abspath $(BUILD)) bats $(E2E_OPTIONS) tests/e2e/$(E2E).bats

check-e2e-guest: $(NEUTRONCTL) vm-ready
	$(Q)$(VM_RUN) -- bats $(E2E_OPTIONS) tests/e2e/guest/$(E2E).bats

.PHONY: check-e2e-vendor
CHECKS += check-e2e-vendor

check-e2e-vendor: $(NEUTRONCTL) vm-ready
	$(Q)$(VM_RUN) --vendor --virtd --worst-timing --append neutron_virt.vendor_timeout_ms=60000 -- \
		bats $(E2E_OPTIONS) tests/e2e/vendor tests/e2e/guest/golden.bats

CAMERA_EXAMPLE := $(BUILD)/Documentation/examples/camera/camera

$(CAMERA_EXAMPLE): $(BUILD)/obj/Documentation/examples/camera/camera.o $(RUNNER_STATIC) \
		$(LIBNEUTRON_STATIC)
	$(call link,$(RUNNER_LIBS) $(LIBNEUTRON_LIBS))

check-e2e-guest: $(CAMERA_EXAMPLE)
