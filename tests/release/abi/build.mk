# SPDX-License-Identifier: MIT
# New functions and ioctls pass; anything that a built program could notice fails.

ABI_LIBRARIES := libneutron libNeutronDriver
ABI_CPPFLAGS := -Itests -Ilib/include $(COMPAT_CPPFLAGS) -Iuapi $(DRM_CFLAGS)
ABI_OPTIONS := --suppressions tests/abi/opaque.abignore
ABIDIFF := abidiff --no-added-syms --fail-no-debug-info $(ABI_OPTIONS)

$(BUILD)/obj/tests/release/abi/%.o: NEUTRON_CPPFLAGS += $(COMPAT_CPPFLAGS)

.PHONY: check-abi check-abi-headers check-abi-libraries check-abi-breaks record-abi

CHECKS += check-abi

check-abi: check-abi-headers check-abi-libraries check-abi-breaks

check-abi-headers:
	$(Q)$(CC) -fsyntax-only $(ABI_CPPFLAGS) tests/release/abi/headers.c
	$(Q)$(COMPAT_CC) -fsyntax-only $(ABI_CPPFLAGS) tests/release/abi/headers.c
	$(Q)$(ARM64_CC) -fsyntax-only $(ABI_CPPFLAGS) tests/release/abi/headers.c

check-abi-libraries: $(ABI_LIBRARIES:%=$(BUILD)/lib/%.so)
	$(Q)for name in $(ABI_LIBRARIES); do \
		$(ABIDIFF) tests/abi/$$name.abi $(BUILD)/lib/$$name.so || exit; \
	done

check-abi-breaks: $(LIBNEUTRON_SHARED)
	$(Q)ABIDIFF='$(ABIDIFF)' ABI_CPPFLAGS='$(ABI_CPPFLAGS)' LIBRARY=$< \
		bats --print-output-on-failure tests/release/abi/breaks.bats

record-abi: $(ABI_LIBRARIES:%=$(BUILD)/lib/%.so)
	$(Q)for name in ioctls library; do \
		tests/release/abi/record-headers $$name $(ABI_CPPFLAGS) >$(BUILD)/$$name.record && \
			cp $(BUILD)/$$name.record tests/abi || exit; \
	done
	$(Q)for name in $(ABI_LIBRARIES); do \
		abidw --no-corpus-path --no-comp-dir-path --no-show-locs --drop-undefined-syms \
			--exported-interfaces-only --type-id-style hash $(ABI_OPTIONS) \
			--out-file tests/abi/$$name.abi $(BUILD)/lib/$$name.so || exit; \
	done
