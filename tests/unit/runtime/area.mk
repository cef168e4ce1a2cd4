# SPDX-License-Identifier: MIT

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard Documentation/examples/*.c))

$(EXAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o $(LIBNEUTRON_STATIC)
	$(call link,$(LIBNEUTRON_LIBS))

$(BUILD)/tests/unit/runtime/examples_test: | $(EXAMPLES)
$(BUILD)/obj/tests/unit/runtime/examples_test.o: OBJECT_FLAGS := \
	-DEXAMPLES='"$(BUILD)/Documentation/examples/"'
