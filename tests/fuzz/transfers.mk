# SPDX-License-Identifier: MIT

FUZZ_SOURCES_transfers := tests/support/recorded_graph.c
# Any short file will do as a first patch.
FUZZ_SEEDS_transfers := tests/fuzz/transfers.mk
