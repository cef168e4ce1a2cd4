# SPDX-License-Identifier: MIT
# The adapters in their real frameworks. These need more than `make check` installs.

ELEMENT_TEST := $(BUILD)/tests/adapters/gstreamer/element_test

$(BUILD)/obj/tests/adapters/gstreamer/%.o: OBJECT_FLAGS = $(GST_CFLAGS)

$(ELEMENT_TEST): $(BUILD)/obj/tests/adapters/gstreamer/element_test.o \
		$(BUILD)/obj/tests/support/files.o
	$(call link,-lcmocka -lgstcheck-1.0 $(GST_LIBS))

adapter_tests = BUILD=$(abspath $(BUILD)) bats $(E2E_OPTIONS) tests/adapters/$(1).bats

.PHONY: check-litert check-python check-gstreamer check-gstreamer-sim check-gstreamer-next

check-litert check-python: check-%: all vm-ready
	$(Q)$(call adapter_tests,$*)

check-gstreamer-sim: $(BUILD)/bin/neutronctl $(GST_PLUGIN) $(ELEMENT_TEST)
	$(Q)$(call adapter_tests,gstreamer)

check-gstreamer: check-gstreamer-sim vm-ready
	$(Q)$(VM_RUN) --camera -- env $(call adapter_tests,gstreamer/guest)

# Debian 12's GStreamer has no analytics metadata, so that part is tested on conda-forge's.
# The libraries of this build serve there too.
check-gstreamer-next: all
	+$(Q)if ! command -v micromamba >/dev/null; then \
		echo "$@ was skipped: it needs micromamba"; exit; fi; \
		prefix=$$(tools/setup/conda tests/adapters/gstreamer/conda-packages.txt) && \
		next=$(BUILD)/gstreamer-next && mkdir -p $$next/lib && ln -srfn $(BUILD)/bin $$next/bin && \
		ln -srf $(BUILD)/lib/*.so* $$next/lib && \
		PKG_CONFIG_PATH=$$prefix/lib/pkgconfig $(MAKE) BUILD=$$next -o $$next/bin/neutronctl \
		-o $$next/lib/libneutron-runner.so LDFLAGS=-Wl,-rpath,$$prefix/lib \
		FILTER='in a harness' check-gstreamer-sim
