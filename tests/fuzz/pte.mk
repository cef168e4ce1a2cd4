# SPDX-License-Identifier: MIT
FUZZ_SEEDS_pte = $(filter %.pte,$(small_models))
