# SPDX-License-Identifier: MIT
$(filter $(BUILD)/tests/unit/frame/%,$(UNIT_TESTS)): UNIT_LIBS += $(FRAME_LIBS)
