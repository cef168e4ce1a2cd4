# SPDX-License-Identifier: MIT
# The adapters in their real frameworks. These need more than `make check` installs.

ELEMENT_TEST := $(BUILD)/tests/adapters/gstreamer/element_test

$(BUILD)/obj/tests/adapters/gstreamer/%.o: OBJECT_FLAGS = $(GST_CFLAGS)

$(ELEMENT_TEST): $(BUILD)/obj/tests/adapters/gstreamer/element_test.o
	$(call link,-lcmocka -lgstcheck-1.0 $(GST_LIBS))

.PHONY: check-litert check-python check-gstreamer

check-gstreamer: $(GST_PLUGIN) $(ELEMENT_TEST)
check-litert check-python check-gstreamer: check-%: all vm-ready
	$(Q)BUILD=$(abspath $(BUILD)) bats $(E2E_OPTIONS) tests/adapters/$*.bats
