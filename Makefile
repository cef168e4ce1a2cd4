# SPDX-License-Identifier: MIT
# Each directory describes its own part in a build.mk; this file only gathers them.

VERSION := 0.2.0

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

include tools/make/rules.mk
include lib/build.mk kernel/build.mk
include $(sort $(wildcard lib/*/build.mk tools/*/build.mk))
include $(sort $(wildcard tests/*/build.mk tests/*/*/build.mk Documentation/build.mk))
include tools/make/coverage.mk

.PHONY: all run check checks clean

all: $(ALL)

# These two install first and then start afresh, as flags are read from the installed packages.
run:
	$(Q)tools/setup/install build run
	+$(Q)$(MAKE) $(ALL_CORES) demo

check:
	$(Q)tools/setup/install build run check
	+$(Q)$(MAKE) $(ALL_CORES) --output-sync=target checks

checks: $(CHECKS)
	@echo "Passed: $(CHECKS)"

clean:
	rm -rf $(BUILD)
