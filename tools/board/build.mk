# SPDX-License-Identifier: MIT
# The board kit: an arm64 archive that compares our stack with NXP's on an unmodified board.

BOARD_KIT := $(BUILD)/neutron-board-kit-arm64.tar.gz
CROSS_BUILD := $(BUILD)/cross
RUN_GRAPHS := $(BUILD)/libexec/run-graphs

$(BUILD)/obj/tools/board/%.o: NEUTRON_CPPFLAGS += $(COMPAT_CPPFLAGS)

# It runs on the board's own C library, beside NXP's, so it links only the model reader.
$(RUN_GRAPHS): $(call objects,tools/board/run_graphs.c) $(LIBINTERNAL)
	$(call link,-ldl -lm)

.PHONY: board-kit board-kit-contents

board-kit-contents: all $(RUN_GRAPHS)

board-kit:
	$(Q)tools/setup/install build board-kit
	+$(Q)cc=$$(tools/setup/arm64-cc) && \
		$(MAKE) $(ALL_CORES) BUILD=$(CROSS_BUILD) CC="$$cc" board-kit-contents && \
		tools/board/make-kit "$$cc" $(CROSS_BUILD) $(BOARD_KIT)
