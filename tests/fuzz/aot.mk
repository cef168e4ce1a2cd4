# SPDX-License-Identifier: MIT
FUZZ_SEEDS_aot = $(filter %.pte,$(small_models))
