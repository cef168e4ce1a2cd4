# SPDX-License-Identifier: MIT
# New functions and ioctls pass; anything that a built program could notice fails.

ABI_LIBRARIES := libneutron libneutron-runner libNeutronDriver
# The first release's records lie in tests/abi, and each later one's in a folder there.
ABI_RECORDS := tests/abi/$(VERSION)
EARLIER_ABI_RECORDS := $(filter-out $(ABI_RECORDS)/%,$(wildcard tests/abi/*.abi tests/abi/*/*.abi))
ABI_CPPFLAGS := -Ilib/include $(COMPAT_CPPFLAGS) -Iuapi $(DRM_CFLAGS)
ABI_OPTIONS := --suppressions tests/abi/opaque.abignore
ABIDIFF := abidiff --no-added-syms --fail-no-debug-info $(ABI_OPTIONS)
EARLIER_ABIDIFF := $(ABIDIFF) --leaf-changes-only --suppressions tests/abi/appended.abignore

$(BUILD)/obj/tests/release/abi/%.o: NEUTRON_CPPFLAGS += -Itests/abi $(COMPAT_CPPFLAGS)

.PHONY: check-abi check-abi-headers check-abi-libraries check-abi-breaks record-abi

CHECKS += check-abi

check-abi: check-abi-headers check-abi-libraries check-abi-breaks

check-abi-headers:
	$(Q)for record in $(wildcard tests/abi/library.record tests/abi/*/library.record); do \
		for cc in '$(CC)' '$(COMPAT_CC)' '$(ARM64_CC)'; do \
			$$cc -fsyntax-only -I$${record%/*} $(ABI_CPPFLAGS) tests/release/abi/headers.c || exit; \
		done; \
	done

# $(call compare_with,ABIDIFF,RECORDS)
compare_with = for record in $(2); do \
	$(1) $$record $(BUILD)/lib/$$(basename $$record .abi).so || exit; done

check-abi-libraries: $(ABI_LIBRARIES:%=$(BUILD)/lib/%.so)
	$(Q)$(call compare_with,$(EARLIER_ABIDIFF),$(EARLIER_ABI_RECORDS))
	$(Q)$(call compare_with,$(ABIDIFF),$(wildcard $(ABI_RECORDS)/*.abi))

check-abi-breaks: $(LIBNEUTRON_SHARED)
	$(Q)ABIDIFF='$(EARLIER_ABIDIFF)' ABI_CPPFLAGS='-Itests/abi $(ABI_CPPFLAGS)' LIBRARY=$< \
		bats --print-output-on-failure tests/release/abi/breaks.bats

record-abi: $(ABI_LIBRARIES:%=$(BUILD)/lib/%.so)
	@mkdir -p $(ABI_RECORDS)
	$(Q)for name in ioctls library; do \
		tests/release/abi/record-headers $$name $(ABI_CPPFLAGS) >$(BUILD)/$$name.record && \
			cp $(BUILD)/$$name.record $(ABI_RECORDS) || exit; \
	done
	$(Q)for name in $(ABI_LIBRARIES); do \
		abidw --no-corpus-path --no-comp-dir-path --no-show-locs --drop-undefined-syms \
			--exported-interfaces-only --type-id-style hash $(ABI_OPTIONS) \
			--out-file $(ABI_RECORDS)/$$name.abi $(BUILD)/lib/$$name.so || exit; \
	done
