# SPDX-License-Identifier: MIT
FUZZ_SEEDS_compile = $(filter %.tflite,$(small_models))
FUZZ_SOURCES_compile += tests/support/model_runner.c
