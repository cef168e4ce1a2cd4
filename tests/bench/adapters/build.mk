# SPDX-License-Identifier: MIT
# `make bench-adapters`: one run of a small model from Python and from LiteRT, beside C.

ADAPTER_TIMER := $(BUILD)/tests/bench/adapters/timer

$(ADAPTER_TIMER): $(BUILD)/obj/tests/bench/adapters/timer.o $(LIBINTERNAL)
	$(call link,$(RUNNER_LIBS) $(LIBNEUTRON_LIBS))

.PHONY: bench-adapters
bench-adapters: $(ADAPTER_TIMER) $(LIBDELEGATE) python
	$(if $(CORPUS),,$(error bench-adapters needs a real model; set CORPUS=DIR))
	$(Q)python=$$(tools/setup/venv tests/bench/sim/requirements.txt)/bin/python && \
		PYTHONPATH=$(PYTHON_ROOT) "$$python" -B tests/bench/adapters/compare.py $(BUILD) \
		$(CORPUS)/plain/hello_world_int8.tflite

checks: $(ADAPTER_TIMER)
