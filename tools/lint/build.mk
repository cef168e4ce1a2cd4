# SPDX-License-Identifier: MIT
# `make lint`, or one of LINTERS. FILES="lib/sim tools/vm/run" keeps to those folders and files.

LINTERS := $(addprefix lint-,format tidy arrows shell python checkpatch sparse kernel-doc devicetree)

lint_files = $(wildcard $(shell git ls-files --cached --others --exclude-standard -- $(FILES)))
lint_c = $(filter %.c %.h %.cc %.cpp %.hpp,$(lint_files))
lint_kernel = $(filter kernel/% uapi/% tools/vm/keep_virtio/%,$(lint_c))
lint_python = $(filter %.py,$(lint_files))
lint_python_folders = $(sort $(dir $(filter-out tests/% lib/python/neutron_npu/%,$(lint_python))))
lint_shell = $(sort $(filter %.sh %.bash %.bats,$(lint_files)) \
	$(shell awk 'FNR == 1 { if (/^\043!.*[\/ ](ba)?sh( |$$)/) print FILENAME; nextfile }' \
		/dev/null $(lint_files)))
lint_devicetree = $(filter kernel/%.dtso kernel/%.dtsi Documentation/devicetree/%,$(lint_files))
lint_tidy = $(filter-out $(lint_kernel),$(filter %.c,$(lint_c)))

# Results are kept as empty objects, so a second run looks only at what changed.
TIDY_BUILD = $(BUILD)/tidy/$(firstword $(shell cat .clang-tidy tests/.clang-tidy | cksum))

.PHONY: lint $(LINTERS)

lint:
	@git rev-parse --git-dir >/dev/null
	+$(Q)$(MAKE) $(ALL_CORES) -s --keep-going $(LINTERS)

lint-format:
	$(Q)$(if $(lint_c),clang-format --dry-run -Werror $(lint_c))

lint-tidy:
	+$(Q)$(if $(lint_tidy),$(MAKE) BUILD=$(TIDY_BUILD) CC=tools/lint/tidy-cc WERROR=1 say= \
		$(patsubst %.c,$(TIDY_BUILD)/obj/%.o,$(lint_tidy)))

lint-arrows:
	$(Q)tools/lint/arrows $(lint_c)

lint-shell:
	$(Q)$(if $(lint_shell),shellcheck --external-sources $(lint_shell))

lint-python:
	$(Q)$(if $(lint_python),bin=$$(tools/setup/venv tools/lint/requirements.txt)/bin && \
		"$$bin/ruff" check -q $(lint_python) && "$$bin/ruff" format -q --diff $(lint_python) && \
		$(if $(filter lib/python/neutron_npu/%,$(lint_python)), \
			"$$bin/mypy" --no-error-summary lib/python/neutron_npu &&) \
		for folder in $(lint_python_folders); do \
			"$$bin/mypy" --no-error-summary "$$folder"*.py || exit; \
		done)

# $(call checkpatch,FILES,OPTIONS). It writes a cache here when it meets a name in CamelCase.
checkpatch = $(if $(1),trap 'rm -f .checkpatch-camelcase.*' EXIT; \
	"$(LINUX_SOURCE)/scripts/checkpatch.pl" --strict --terse --no-summary --show-types --no-tree \
	$(2) --file $(1))

# Userspace has no BIT(); checkpatch knows that only of headers under include/uapi.
lint-checkpatch:
	$(Q)$(call checkpatch,$(filter-out uapi/%,$(lint_kernel)))
	$(Q)$(call checkpatch,$(filter uapi/%,$(lint_kernel)),--ignore BIT_MACRO)

lint-kernel-doc:
	$(Q)$(if $(filter uapi/% lib/include/%,$(lint_c)),"$(LINUX_SOURCE)/scripts/kernel-doc" \
		-none -Werror $(filter uapi/% lib/include/%,$(lint_c)))

lint-sparse: MAKEOVERRIDES :=
lint-sparse:
	+$(if $(lint_kernel),$(call kbuild,$(BUILD)/modules/lint-$(KERNEL),W=1 KCFLAGS=-Werror C=2 \
		CHECK=$(abspath tools/lint/strict-sparse) modules))

lint-devicetree:
	$(Q)$(if $(lint_devicetree),tools/lint/devicetree $(BUILD)/devicetree)
