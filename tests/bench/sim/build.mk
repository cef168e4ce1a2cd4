# SPDX-License-Identifier: MIT
# `make bench-sim`: whole networks on device sim, beside LiteRT with XNNPACK.

SIM_TIMER := $(BUILD)/tests/bench/sim/timer

$(SIM_TIMER): $(call objects,tests/bench/sim/timer.c tests/support/model_runner.c) \
		$(LIBINTERNAL)
	$(call link,$(LIBNEUTRON_LIBS))

.PHONY: bench-sim
bench-sim: $(SIM_TIMER)
	$(if $(CORPUS),,$(error bench-sim needs real models; set CORPUS=DIR))
	$(Q)python=$$(tools/setup/venv tests/bench/sim/requirements.txt)/bin/python && \
		"$$python" -B tests/bench/sim/compare.py $(SIM_TIMER) $(CORPUS) $(BUILD)/bench-sim.json

checks: $(SIM_TIMER)
