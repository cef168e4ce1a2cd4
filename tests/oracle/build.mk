# SPDX-License-Identifier: MIT
# `make check-oracle`: fresh random operators against TensorFlow Lite. SEED repeats a run.

ORACLE_TEST := $(BUILD)/tests/unit/sim/oracle_test
make_cases = python=$$(tools/setup/venv tests/oracle/requirements.txt)/bin/python && \
	"$$python" -B tests/oracle/make_cases.py

.PHONY: check-oracle oracle-fixture

check-oracle: $(ORACLE_TEST)
	$(Q)$(make_cases) $(BUILD)/oracle.cases --seed $(or $(SEED),$$(date +%s)) --cases 300 \
		--elements 4000
	$(Q)$(ORACLE_TEST) $(BUILD)/oracle.cases

# The cases that `make check` replays.
oracle-fixture:
	$(Q)$(make_cases) tests/models/operators.cases
