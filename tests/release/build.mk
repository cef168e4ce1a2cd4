# SPDX-License-Identifier: MIT

.PHONY: check-install check-cross check-deb

CHECKS += check-install check-cross

check-install: all python $(MAN_PAGES) $(FUNCTION_PAGES)
check-install check-cross check-deb: check-%:
	$(Q)BUILD=$(BUILD) bats --print-output-on-failure tests/release/$*.bats

.PHONY: check-board-files

check-board-files:
	$(Q)tools/setup/install build run check debug
	$(Q)bats --print-output-on-failure tests/release/board_files.bats

$(BUILD)/obj/tests/release/board/%.o: NEUTRON_CPPFLAGS += $(COMPAT_CPPFLAGS)

.PHONY: check-board-kit
# It installs first and then starts afresh, as flags are read from the installed packages.
check-board-kit:
	$(Q)tools/setup/install build run check debug
	+$(Q)$(MAKE) $(ALL_CORES) board-kit all
	$(Q)BUILD=$(BUILD) bats --print-output-on-failure tests/release/board_kit.bats
