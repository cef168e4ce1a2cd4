# SPDX-License-Identifier: MIT

$(BUILD)/tests/unit/labels/labels_test: $(call objects,$(LABELS_SOURCES))
$(BUILD)/tests/unit/labels/labels_test: UNIT_LIBS := $(LABELS_LIBS)
