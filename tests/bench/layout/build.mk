# SPDX-License-Identifier: MIT
# `make bench`: tensor conversion beside its peers. CASE=TEXT selects cases by name.

BENCH := $(BUILD)/tests/bench/layout/bench
BENCH_CXXFLAGS := -std=c++17 -isystem /usr/include/opencv4

$(BUILD)/obj/tests/bench/layout/peers.o: tests/bench/layout/peers.cpp tests/bench/layout/bench.h
	$(call say,CXX)
	@mkdir -p $(@D)
	$(Q)$(CXX) $(BENCH_CXXFLAGS) -Wall -O2 -c -o $@ $<

$(BENCH): $(call objects,$(wildcard tests/bench/layout/*.c)) $(BUILD)/obj/tests/bench/layout/peers.o \
		$(LIBNEUTRON_STATIC)
	$(call link,-ldnnl -lopencv_core -lyuv -lgomp -lstdc++ $(LIBNEUTRON_LIBS))

.PHONY: bench
bench: $(BENCH)
	$(Q)$(BENCH) $(BUILD)/bench.json $(CASE)

# `make bench-neon`: estimates for the i.MX 95's cores, from the code that an arm64 build gets.
.PHONY: bench-neon
bench-neon:
	@mkdir -p $(BUILD)/tests/bench/layout
	$(Q)aarch64-linux-gnu-gcc $(NEUTRON_CPPFLAGS) $(NEUTRON_CFLAGS) -O2 -S \
		-o $(BUILD)/tests/bench/layout/neon.s tests/bench/layout/neon/loops.c
	$(Q)tests/bench/layout/neon/estimate $(BUILD)/tests/bench/layout/neon.s
