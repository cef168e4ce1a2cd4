# SPDX-License-Identifier: MIT

$(BUILD)/tests/selftests/replay_test: $(call objects,tests/support/recorded_graph.c)
