# SPDX-License-Identifier: MIT
FUZZ_SOURCES_sim := tests/unit/sim/paths.c
