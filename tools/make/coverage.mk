# SPDX-License-Identifier: MIT
# Line coverage of lib/ under the unit and end-to-end tests. A guest writes its counts through the
# shared directory, so the DRM back end is included.

COVERAGE_CHECKS ?= $(filter check-unit check-e2e% check-runtime-guest,$(CHECKS))

.PHONY: coverage

# Some tests run without the right to write their counts, and compare what is on stderr.
coverage: export GCOV_ERROR_FILE := /dev/null
coverage:
	$(Q)mkdir -p $(BUILD)/coverage/html && find $(BUILD)/coverage -name '*.gcda' -delete
	+$(Q)$(MAKE) $(ALL_CORES) BUILD=$(BUILD)/coverage CFLAGS='-O1 -g --coverage' $(COVERAGE_CHECKS)
	$(Q)gcovr --root . --filter lib/ --gcov-ignore-parse-errors --print-summary \
		--txt $(BUILD)/coverage/lines.txt --html-details $(BUILD)/coverage/html/index.html \
		$(BUILD)/coverage/obj
	@echo "Lines that never ran: $(BUILD)/coverage/lines.txt, $(BUILD)/coverage/html/index.html"
