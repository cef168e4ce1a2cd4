# SPDX-License-Identifier: MIT

BENCH_COMPILE := $(BUILD)/tests/bench/compile/bench-compile

$(BUILD)/obj/tests/bench/compile/%.o: NEUTRON_CPPFLAGS += -Itests/unit

$(BENCH_COMPILE): $(call objects,tests/bench/compile/main.c tests/unit/pte/synthetic.c) $(LIBINTERNAL)
	$(call link,$(LIBNEUTRON_LIBS))

$(BENCH_COMPILE)-tflite: $(call objects,tests/bench/compile/tflite.c tests/support/large_model.c) \
		$(LIBINTERNAL)
	$(call link,$(LIBNEUTRON_LIBS))

.PHONY: bench-compile
bench-compile: $(BENCH_COMPILE) $(BENCH_COMPILE)-tflite
	$(Q)$(BENCH_COMPILE)
	$(Q)$(BENCH_COMPILE)-tflite

checks: $(BENCH_COMPILE) $(BENCH_COMPILE)-tflite
