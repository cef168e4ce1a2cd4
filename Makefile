# SPDX-License-Identifier: MIT
# Each directory describes its own part in a build.mk; this file only gathers them.

VERSION := 0.1.0

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

include tools/make/rules.mk
include lib/build.mk
include $(sort $(wildcard lib/*/build.mk tools/*/build.mk kernel/build.mk))
include $(sort $(wildcard tests/*/build.mk Documentation/build.mk))

.PHONY: all check clean

all: $(ALL)

check: $(CHECKS)

clean:
	rm -rf $(BUILD)
