# SPDX-License-Identifier: MIT
$(BUILD)/tests/unit/sim/golden_test: UNIT_LIBS += -ljson-c
