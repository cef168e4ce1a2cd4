# SPDX-License-Identifier: MIT
# `make bench`: tensor conversion, frames and boxes beside their peers. CASE=TEXT selects cases by name.

BENCH := $(BUILD)/tests/bench/layout/bench
BENCH_PEERS := $(addprefix $(BUILD)/obj/tests/bench/layout/,frames.o peers.o)

$(BENCH_PEERS): $(BUILD)/obj/%.o: %.cpp tests/bench/layout/action.hpp tests/bench/layout/bench.h \
		tests/oracle/opencv/peer.hpp
	$(compile_with_opencv)

$(BENCH): $(call objects,$(wildcard tests/bench/layout/*.c)) $(BENCH_PEERS) $(LIBINTERNAL)
	$(call link,-ldnnl -lgomp $(OPENCV_LIBS) $(FRAME_LIBS) $(LIBNEUTRON_LIBS))

.PHONY: bench
bench: $(BENCH)
	$(Q)$(BENCH) $(BUILD)/bench.json $(CASE)

# `make bench-neon`: estimates for the i.MX 95's cores, from the code that an arm64 build gets.
.PHONY: bench-neon
bench-neon:
	@mkdir -p $(BUILD)/tests/bench/layout
	$(Q)for loops in tests/bench/layout/neon/*.c; do \
		aarch64-linux-gnu-gcc $(NEUTRON_CPPFLAGS) $(NEUTRON_CFLAGS) -O2 -fpeel-loops \
			--param max-completely-peeled-insns=9999 -S -o - $$loops || exit; \
	done >$(BUILD)/tests/bench/layout/neon.s
	$(Q)tests/bench/layout/neon/estimate $(BUILD)/tests/bench/layout/neon.s
