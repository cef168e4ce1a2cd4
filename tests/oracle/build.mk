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
	$(Q)$(make_cases) tests/models/all-operators.cases --cases 3 --elements 96

# Run once for each version of the instruction set, so that its microcode is tested ever after.
.PHONY: isa-fixture
isa-fixture: $(BUILD)/bin/neutronctl
	$(Q)version=$$(sed -n 's/^#define ISA_VERSION //p' lib/sim/isa.h) && \
		cases=tests/models/virt-isa-$$version.cases && \
		{ ! test -e $$cases || { echo "$$cases is frozen" >&2; exit 1; }; } && \
		$(make_cases) $$cases --seed frozen --cases 3 --elements 128 --compile-with $< \
		--fuzz-seeds tests/fuzz/seeds/sim
