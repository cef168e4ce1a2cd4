# SPDX-License-Identifier: MIT

FUZZ_SOURCES_payload := tests/support/sample_graphs.c
# Any short file will do as a first patch.
FUZZ_SEEDS_payload := tests/fuzz/payload.mk
