# SPDX-License-Identifier: MIT
# `make bench-tails`: the host operators of converted models, beside LiteRT with XNNPACK.

TAILS_TIMER := $(BUILD)/tests/bench/tails/timer

$(TAILS_TIMER): $(call objects,tests/bench/tails/timer.c) $(LIBINTERNAL)
	$(call link,$(LIBNEUTRON_LIBS))

.PHONY: bench-tails
bench-tails: $(TAILS_TIMER)
	$(if $(CORPUS),,$(error bench-tails needs real models; set CORPUS=DIR))
	$(Q)python=$$(tools/setup/venv tests/bench/sim/requirements.txt)/bin/python && \
		"$$python" -B tests/bench/tails/compare.py $(TAILS_TIMER) $(CORPUS) \
		$(BUILD)/bench-tails.json

checks: $(TAILS_TIMER)
