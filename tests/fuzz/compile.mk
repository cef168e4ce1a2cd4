# SPDX-License-Identifier: MIT
FUZZ_SEEDS_compile = $(filter %.tflite,$(small_models))
