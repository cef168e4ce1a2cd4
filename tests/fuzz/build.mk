# SPDX-License-Identifier: MIT
# Each NAME_fuzz.c is a libFuzzer target. Its NAME.mk may set FUZZ_SOURCES_NAME, FUZZ_LIBS_NAME and
# FUZZ_SEEDS_NAME; files in seeds/NAME/ are seeds too. FUZZ="NAME..." selects some of them.

FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(sort $(wildcard tests/fuzz/*_fuzz.c)))
FUZZ ?= $(FUZZ_NAMES)

include $(filter-out %/build.mk,$(wildcard tests/fuzz/*.mk))

# Larger models only slow the mutation down.
FUZZ_MAX_BYTES := 262144
small_models = $(shell find tests/models tools/demo $(CORPUS) -type f -size -$(FUZZ_MAX_BYTES)c \
	\( -name '*.tflite' -o -name '*.pte' -o -name '*payload*' \) 2>/dev/null | sort)
fuzz_seeds = $(or $(FUZZ_SEEDS_$(1)),$(if $(wildcard tests/fuzz/seeds/$(1)),,$(small_models))) \
	$(wildcard tests/fuzz/seeds/$(1)/*)

FUZZ_PROGRAMS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/%_fuzz)
FUZZ_RUNS := $(FUZZ_NAMES:%=run-fuzzer-%)

$(BUILD)/obj/tests/fuzz/%.o: NEUTRON_CPPFLAGS += -Itools -Itests/unit

.SECONDEXPANSION:
$(FUZZ_PROGRAMS): $(BUILD)/tests/fuzz/%_fuzz: $(BUILD)/obj/tests/fuzz/%_fuzz.o \
		$$(call objects,$$(FUZZ_SOURCES_$$*)) $(LIBINTERNAL)
	$(call link,-fsanitize=fuzzer $(FUZZ_LIBS_$*) $(LIBNEUTRON_LIBS))

.PHONY: fuzz check-fuzz $(FUZZ_RUNS)

$(FUZZ_RUNS): run-fuzzer-%: $(BUILD)/tests/fuzz/%_fuzz $$(call fuzz_seeds,$$*)
	$(Q)tests/fuzz/run $< $(FUZZ_CORPUS)/$* -max_len=$(FUZZ_MAX_BYTES) $(FUZZ_LIMITS) -- \
		$(filter-out $<,$^)

# $(call run_fuzzers,CORPUS DIRECTORY,LIMITS)
run_fuzzers = $(if $(filter-out $(FUZZ_NAMES),$(FUZZ)),$(error FUZZ takes any of: $(FUZZ_NAMES))) \
	$(MAKE) $(ALL_CORES) --keep-going BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) SANITIZE=address,undefined \
	CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' FUZZ_CORPUS=$(1) FUZZ_LIMITS='$(2)' \
	$(FUZZ:%=run-fuzzer-%)

fuzz:
	+$(Q)$(call run_fuzzers,$(BUILD)/fuzz/corpus,-max_total_time=$(FUZZ_SECONDS))

# From the seeds alone and with a fixed seed, so that a finding repeats.
check-fuzz:
	$(Q)rm -rf $(BUILD)/fuzz/short
	+$(Q)$(call run_fuzzers,$(BUILD)/fuzz/short,-seed=1 -runs=20000 -max_total_time=15)
