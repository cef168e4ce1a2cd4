# SPDX-License-Identifier: MIT

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard Documentation/examples/*.c))

$(EXAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o $(LIBNEUTRON_STATIC)
	$(call link,$(LIBNEUTRON_LIBS))

$(BUILD)/tests/unit/npu/examples_test: | $(EXAMPLES)
$(BUILD)/obj/tests/unit/npu/examples_test.o: OBJECT_FLAGS := \
	-DEXAMPLES='"$(BUILD)/Documentation/examples/"'

$(BUILD)/tests/unit/npu/allocation_test: private UNIT_LIBS += \
	$(foreach name,malloc calloc aligned_alloc realloc reallocarray strdup strndup \
		asprintf vasprintf free mmap64 munmap pthread_create,-Wl,--wrap=$(name))
