# SPDX-License-Identifier: MIT

$(filter $(BUILD)/tests/unit/runner/%,$(UNIT_TESTS)): $(call objects,tests/unit/compiler/graphs.c)

$(BUILD)/tests/unit/runner/memory_test: private UNIT_LIBS += $(FRAME_LIBS) \
	$(foreach name,malloc calloc aligned_alloc realloc reallocarray mmap64,-Wl,--wrap=$(name))
