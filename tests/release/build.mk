# SPDX-License-Identifier: MIT

.PHONY: check-install check-cross check-deb

CHECKS += check-install check-cross

check-install: all python $(MAN_PAGES) $(FUNCTION_PAGES)
check-install check-cross check-deb: check-%:
	$(Q)BUILD=$(BUILD) bats --print-output-on-failure tests/release/$*.bats

.PHONY: check-board-files

check-board-files:
	$(Q)bats --print-output-on-failure tests/release/board_files.bats

.PHONY: check-board-kit

check-board-kit: board-kit all
	$(Q)BUILD=$(BUILD) bats --print-output-on-failure tests/release/board_kit.bats
