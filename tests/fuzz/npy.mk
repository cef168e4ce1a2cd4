# SPDX-License-Identifier: MIT

FUZZ_SOURCES_npy := tools/neutronctl/formats/npy.c tools/neutronctl/formats/tensor.c
FUZZ_SEEDS_npy := $(wildcard tests/unit/neutronctl/files/*.npy)
