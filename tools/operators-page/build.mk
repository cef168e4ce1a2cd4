# SPDX-License-Identifier: MIT
# Documentation/operators.rst comes from the compiler's operator table.

OPERATORS_PAGE_WRITER := $(BUILD)/tools/operators-page

$(OPERATORS_PAGE_WRITER): $(call objects,tools/operators-page/main.c) $(LIBINTERNAL)
	$(call link,$(LIBNEUTRON_LIBS))

.PHONY: operators-page check-operators-page
CHECKS += check-operators-page

operators-page: $(OPERATORS_PAGE_WRITER)
	$(Q)$< >Documentation/operators.rst

check-operators-page: $(OPERATORS_PAGE_WRITER)
	$(Q)$< | diff -u Documentation/operators.rst - || \
		{ echo 'Documentation/operators.rst is stale; run "make operators-page"' >&2; exit 1; }
