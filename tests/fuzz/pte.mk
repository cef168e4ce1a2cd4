# SPDX-License-Identifier: MIT
FUZZ_SEEDS_pte = $(filter %.pte,$(small_models))
FUZZ_SOURCES_pte += tests/support/model_runner.c
