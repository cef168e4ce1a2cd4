# SPDX-License-Identifier: MIT
# `make bench`: tensor conversion beside its peers. CASE=TEXT selects cases by name.

BENCH := $(BUILD)/tests/bench/bench
BENCH_CXXFLAGS := -std=c++17 -isystem /usr/include/opencv4

$(BUILD)/obj/tests/bench/peers.o: tests/bench/peers.cpp tests/bench/bench.h
	$(call say,CXX)
	@mkdir -p $(@D)
	$(Q)$(CXX) $(BENCH_CXXFLAGS) -Wall -O2 -c -o $@ $<

$(BENCH): $(call objects,$(wildcard tests/bench/*.c)) $(BUILD)/obj/tests/bench/peers.o \
		$(LIBNEUTRON_STATIC)
	$(call link,-ldnnl -lopencv_core -lyuv -lgomp -lstdc++ $(LIBNEUTRON_LIBS))

.PHONY: bench
bench: $(BENCH)
	$(Q)$(BENCH) $(BUILD)/bench.json $(CASE)

# `make bench-neon`: estimates for the i.MX 95's cores, from the code that an arm64 build gets.
.PHONY: bench-neon
bench-neon:
	@mkdir -p $(BUILD)/tests/bench
	$(Q)aarch64-linux-gnu-gcc $(NEUTRON_CPPFLAGS) $(NEUTRON_CFLAGS) -O2 -S \
		-o $(BUILD)/tests/bench/neon.s tests/bench/neon/loops.c
	$(Q)tests/bench/neon/estimate $(BUILD)/tests/bench/neon.s
