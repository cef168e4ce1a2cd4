# SPDX-License-Identifier: MIT

SPHINX_BUILD ?= sphinx-build
sphinx = PYTHONDONTWRITEBYTECODE=1 NEUTRON_VERSION=$(VERSION) $(SPHINX_BUILD) -q -E -b $(1) \
	-d $(BUILD)/obj/doctrees-$(1) Documentation $(BUILD)/doc/$(1)

.PHONY: doc man

doc:
	$(Q)source=$(LINUX_SOURCE) && LINUX_SOURCE=$$source $(call sphinx,html) -W --keep-going
	@echo "The manual is $(BUILD)/doc/html/index.html"

man: $(MAN_PAGES) $(FUNCTION_PAGES)

$(MAN_PAGES) &: $(wildcard Documentation/*.rst Documentation/*.inc) Documentation/conf.py
	$(call say,SPHINX)
	$(Q)$(call sphinx,man)

$(FUNCTION_PAGES) &: Documentation/header_pages.py $(PUBLIC_HEADERS)
	$(Q)python3 $< $(VERSION) $(BUILD)/doc/man $(PUBLIC_HEADERS)
