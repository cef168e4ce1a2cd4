# SPDX-License-Identifier: MIT
# `make check-rows` checks each vector loop against its plain form, here and as NEON under qemu-user.
# `make bench-rows` also times them. FAMILY=NAME selects one.

CHECK_ROWS := $(BUILD)/tests/bench/rows/check-rows
CHECK_ROWS_PARTS := $(BUILD)/obj/librows-parts.a
CHECK_ROWS_ARM64 := $(BUILD)/rows-arm64/tests/bench/rows/check-rows

# Only what needs no outside library, so that the cross compiler alone can build it.
$(CHECK_ROWS_PARTS): $(call objects,$(filter-out lib/ops/aten/%,$(call sources_in,lib/base lib/format \
		lib/layout lib/ops)) $(addprefix lib/runner/,copy.c shuffles.c strided.c))
	$(archive)

$(CHECK_ROWS): $(call objects,$(wildcard tests/bench/rows/*.c)) $(CHECK_ROWS_PARTS)
	$(call link,-lm)

.PHONY: check-rows check-rows-neon bench-rows
CHECKS += check-rows check-rows-neon

check-rows: $(CHECK_ROWS)
	$(Q)$< $(FAMILY)
ifneq ($(filter x86_64-%,$(MACHINE)),)
# The guest's processor is QEMU's, which has faults of its own in AVX2.
	$(Q)qemu-x86_64 -cpu max $< $(FAMILY)
endif

check-rows-neon:
	+$(Q)$(MAKE) BUILD=$(BUILD)/rows-arm64 CC=aarch64-linux-gnu-gcc SANITIZE= LDFLAGS=-static \
		$(CHECK_ROWS_ARM64)
	$(Q)qemu-aarch64 $(CHECK_ROWS_ARM64) $(FAMILY)

bench-rows: $(CHECK_ROWS)
	$(Q)$< --time $(FAMILY)
