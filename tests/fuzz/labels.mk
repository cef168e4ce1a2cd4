# SPDX-License-Identifier: MIT

FUZZ_SOURCES_labels := $(LABELS_SOURCES)
FUZZ_LIBS_labels := $(LABELS_LIBS)
FUZZ_SEEDS_labels := tools/demo/labels.txt
