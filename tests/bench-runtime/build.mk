# SPDX-License-Identifier: MIT
# The cost of loading, and how busy jobs in flight keep the device.

RUNTIME_BENCHES := $(addprefix $(BUILD)/tests/bench-runtime/,load busy)
YOLOV8N := $(CORPUS)/neutron/imx95/yolov8n.imx95.3.0.1-d5d7918e.tflite

$(BUILD)/obj/tests/bench-runtime/%.o: NEUTRON_CPPFLAGS += $(RUNTIME_RIG_CPPFLAGS)

.SECONDEXPANSION:
$(RUNTIME_BENCHES): $(BUILD)/%: $(BUILD)/obj/%.o $$(RUNTIME_RIG)
	$(call link,-lcmocka $(LIBNEUTRON_LIBS))

.PHONY: bench-runtime bench-load bench-busy

bench-runtime: $(RUNTIME_BENCHES) vm-ready
	+$(Q)$(MAKE) -j1 bench-load bench-busy

bench-load: $(BUILD)/tests/bench-runtime/load
	$(Q)$(if $(CORPUS),$< $(YOLOV8N) sim,echo 'bench-load was skipped: it needs CORPUS')

bench-busy: $(BUILD)/tests/bench-runtime/busy vm-ready
	$(Q)$(VM_RUN) --no-device -- $<

# `make check` builds the benchmarks that need no peer, so that they cannot rot.
checks: $(RUNTIME_BENCHES)
