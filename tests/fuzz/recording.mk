# SPDX-License-Identifier: MIT

FUZZ_SOURCES_recording := tests/support/recorded_graph.c $(wildcard tools/neutronctl/recording/*.c) \
	tools/neutronctl/memory.c tools/neutronctl/report.c
FUZZ_LIBS_recording := -ljson-c
