# SPDX-License-Identifier: MIT

$(BUILD)/tests/selftests/replay_test: $(call objects,tests/support/recorded_graph.c)

# The client that tests/e2e/guest/record.bats records.
OTHER_LIBRARY := $(BUILD)/tests/selftests/other_library

$(OTHER_LIBRARY): $(call objects,tests/selftests/virt/other_library.c \
		tests/support/guest/vendor_client.c) $(LIBINTERNAL)
	$(call link,$(LIBNEUTRON_LIBS))

check-e2e-guest: $(OTHER_LIBRARY) $(BUILD)/lib/libneutron-record.so
