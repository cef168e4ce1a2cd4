# SPDX-License-Identifier: MIT
# The C half of the backend needs no ExecuTorch.

$(filter $(BUILD)/tests/unit/executorch/%,$(UNIT_TESTS)): $(EXECUTORCH_OBJECTS)
$(filter $(BUILD)/tests/unit/executorch/%,$(UNIT_TESTS)): private UNIT_LIBS := $(LIBINTERNAL)
