# SPDX-License-Identifier: MIT
# `make check-executorch`: the flow against ExecuTorch itself. TESTS=EXPRESSION selects tests.

RUN_PTE := $(BUILD)/tests/oracle/executorch/run_pte

$(BUILD)/obj/Documentation/tutorial/run_pte.o: Documentation/tutorial/run_pte.cpp
	$(compile_for_executorch)

# Kernels and backends register themselves, so no symbol of theirs is asked for.
$(RUN_PTE): private RUN_PTE_LIBS = -Wl,--no-as-needed,-rpath,$(abspath $(BUILD)/lib) \
	$(EXECUTORCH_BACKEND) $(call executorch_flags,--libs) -lexecutorch_kernels_optimized \
	-lexecutorch_kernels_quantized -lstdc++
$(RUN_PTE): $(BUILD)/obj/Documentation/tutorial/run_pte.o $(EXECUTORCH_BACKEND)
	$(call link,$(RUN_PTE_LIBS))

.PHONY: check-executorch
check-executorch: all python
	+$(Q)venv=$$(tools/setup/venv tests/oracle/executorch/requirements.txt) && \
		package=$$(echo "$$venv"/lib/python3*/site-packages/executorch) && \
		$(MAKE) EXECUTORCH="$$package" $(RUN_PTE) && \
		PYTHONPATH=$(abspath $(PYTHON_ROOT)) \
		BUILD=$(abspath $(BUILD)) PATH="$(abspath $(BUILD))/bin:$$venv/bin:$$PATH" \
		python -m pytest -q -raP -p no:cacheprovider --disable-warnings -k '$(TESTS)' tests/oracle/executorch
