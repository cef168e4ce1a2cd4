# SPDX-License-Identifier: MIT
$(filter $(BUILD)/tests/unit/ir/%,$(UNIT_TESTS)): $(call objects,tests/unit/compiler/graphs.c)
