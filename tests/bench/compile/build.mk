# SPDX-License-Identifier: MIT

BENCH_COMPILE := $(BUILD)/tests/bench/compile/bench-compile

$(BUILD)/obj/tests/bench/compile/%.o: NEUTRON_CPPFLAGS += -Itests/unit

$(BENCH_COMPILE): $(call objects,tests/bench/compile/main.c tests/unit/pte/synthetic.c) $(LIBINTERNAL)
	$(call link,$(LIBNEUTRON_LIBS))

.PHONY: bench-compile
bench-compile: $(BENCH_COMPILE)
	$(Q)$<

checks: $(BENCH_COMPILE)
