# SPDX-License-Identifier: MIT
# Additions pass; anything else that a built program could notice fails.

ABI_LIBRARIES := libneutron libNeutronDriver
abi_headers = --headers-dir$(1) lib/include --headers-dir$(1) lib/compat/include --drop-private-types

.PHONY: check-abi check-abi-ioctls check-abi-libraries record-abi

CHECKS += check-abi

check-abi: check-abi-ioctls check-abi-libraries

# The 32-bit compilation borrows the 64-bit kernel headers, which serve both.
check-abi-ioctls:
	$(Q)$(CC) -fsyntax-only $(NEUTRON_CPPFLAGS) tests/abi/ioctls.c
	$(Q)$(CC) -fsyntax-only $(NEUTRON_CPPFLAGS) tests/abi/ioctls.c -m32 -idirafter /usr/include/$(MACHINE)
	$(Q)$(ARM64_CC) -fsyntax-only $(NEUTRON_CPPFLAGS) tests/abi/ioctls.c

check-abi-libraries: $(ABI_LIBRARIES:%=$(BUILD)/lib/%.so)
	$(Q)for name in $(ABI_LIBRARIES); do \
		abidiff --no-added-syms --fail-no-debug-info $(call abi_headers,2) \
			tests/abi/$$name.abi $(BUILD)/lib/$$name.so || exit; \
	done

record-abi: $(ABI_LIBRARIES:%=$(BUILD)/lib/%.so)
	$(Q)tests/abi/record-ioctls >$(BUILD)/ioctls.record && cp $(BUILD)/ioctls.record tests/abi
	$(Q)for name in $(ABI_LIBRARIES); do \
		abidw --no-corpus-path --no-comp-dir-path --no-show-locs --drop-undefined-syms \
			--exported-interfaces-only --type-id-style hash $(call abi_headers) \
			--out-file tests/abi/$$name.abi $(BUILD)/lib/$$name.so || exit; \
	done
