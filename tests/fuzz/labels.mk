# SPDX-License-Identifier: MIT

FUZZ_SOURCES_labels := tools/neutronctl/files/labels.c tools/neutronctl/files/labels_text.c
FUZZ_LIBS_labels := $(NEUTRONCTL_LIBS)
FUZZ_SEEDS_labels := tools/demo/labels.txt
