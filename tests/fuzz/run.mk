# SPDX-License-Identifier: MIT
# The seeds are models of tests/e2e/files, compiled, and one of them packed.

FUZZ_SOURCES_run := $(filter-out %/main.c %/known_answer.c tools/neutronctl/verbs/%, \
	$(call sources_in,tools/neutronctl)) $(LABELS_SOURCES)
FUZZ_LIBS_run := $(NEUTRONCTL_LIBS)
