# SPDX-License-Identifier: MIT

FUZZ_SOURCES_npy := tools/neutronctl/files/npy.c tools/neutronctl/files/tensor.c
FUZZ_SEEDS_npy := $(wildcard tests/unit/neutronctl/files/*.npy)
