# SPDX-License-Identifier: MIT
# New functions and ioctls pass; anything that a built program could notice fails.

ABI_LIBRARIES := libneutron libNeutronDriver
ABI_OPTIONS := --suppressions tests/abi/opaque.abignore

.PHONY: check-abi check-abi-ioctls check-abi-libraries record-abi

CHECKS += check-abi

check-abi: check-abi-ioctls check-abi-libraries

# The 32-bit compilation borrows the 64-bit kernel headers, which serve both.
check-abi-ioctls:
	$(Q)$(CC) -fsyntax-only $(NEUTRON_CPPFLAGS) tests/abi/ioctls.c
	$(Q)$(CC) -fsyntax-only $(NEUTRON_CPPFLAGS) tests/abi/ioctls.c -m32 -idirafter /usr/include/$(MACHINE)
	$(Q)$(ARM64_CC) -fsyntax-only $(NEUTRON_CPPFLAGS) tests/abi/ioctls.c

# The last step shows that the options do not hide a field that has moved.
check-abi-libraries: $(ABI_LIBRARIES:%=$(BUILD)/lib/%.so)
	$(Q)for name in $(ABI_LIBRARIES); do \
		abidiff --no-added-syms --fail-no-debug-info $(ABI_OPTIONS) \
			tests/abi/$$name.abi $(BUILD)/lib/$$name.so || exit; \
	done
	$(Q)sed "s/offset-in-bits='64'/offset-in-bits='96'/" tests/abi/libneutron.abi >$(BUILD)/moved.abi
	$(Q)! abidiff $(ABI_OPTIONS) --no-added-syms $(BUILD)/moved.abi $(LIBNEUTRON_SHARED) >/dev/null

record-abi: $(ABI_LIBRARIES:%=$(BUILD)/lib/%.so)
	$(Q)tests/abi/record-ioctls >$(BUILD)/ioctls.record && cp $(BUILD)/ioctls.record tests/abi
	$(Q)for name in $(ABI_LIBRARIES); do \
		abidw --no-corpus-path --no-comp-dir-path --no-show-locs --drop-undefined-syms \
			--exported-interfaces-only --type-id-style hash $(ABI_OPTIONS) \
			--out-file tests/abi/$$name.abi $(BUILD)/lib/$$name.so || exit; \
	done
