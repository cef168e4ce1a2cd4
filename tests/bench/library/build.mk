# SPDX-License-Identifier: MIT
# The cost of loading, and how busy jobs in flight keep the device.

LIBRARY_BENCHES := $(addprefix $(BUILD)/tests/bench/library/,load busy)
YOLOV8N := $(CORPUS)/neutron/imx95/yolov8n.imx95.3.0.1-d5d7918e.tflite

$(BUILD)/obj/tests/bench/library/%.o: NEUTRON_CPPFLAGS += $(STEERED_NPU_CPPFLAGS)

.SECONDEXPANSION:
$(LIBRARY_BENCHES): $(BUILD)/%: $(BUILD)/obj/%.o $$(STEERED_NPU)
	$(call link,-lcmocka $(LIBNEUTRON_LIBS))

.PHONY: bench-runtime bench-load bench-busy

bench-runtime: $(LIBRARY_BENCHES) vm-ready
	+$(Q)$(MAKE) -j1 bench-load bench-busy

bench-load: $(BUILD)/tests/bench/library/load
	$(Q)$(if $(CORPUS),$< $(YOLOV8N) sim,echo 'bench-load was skipped: it needs CORPUS')

bench-busy: $(BUILD)/tests/bench/library/busy vm-ready
	$(Q)$(VM_RUN) --real-time --no-device -- $<

# `make check` builds the benchmarks that need no peer, so that they cannot rot.
checks: $(LIBRARY_BENCHES)
