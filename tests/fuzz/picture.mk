# SPDX-License-Identifier: MIT

FUZZ_SOURCES_picture := $(wildcard tools/neutronctl/files/picture*.c)
FUZZ_LIBS_picture := $(NEUTRONCTL_LIBS)
FUZZ_SEEDS_picture := $(wildcard $(addprefix tests/unit/neutronctl/files/*.,png jpg bmp ppm pgm))
