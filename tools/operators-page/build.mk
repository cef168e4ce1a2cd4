# SPDX-License-Identifier: MIT
# The manual's lists of operators come from the compiler's tables, each through a program NAME.c.

OPERATOR_PAGES := operators executorch-operators
OPERATOR_PAGE_WRITERS := $(OPERATOR_PAGES:%=$(BUILD)/tools/operators-page-%)

$(OPERATOR_PAGE_WRITERS): $(BUILD)/tools/operators-page-%: $(BUILD)/obj/tools/operators-page/%.o \
		$(LIBINTERNAL)
	$(call link,$(LIBNEUTRON_LIBS))

.PHONY: operators-page check-operators-page
CHECKS += check-operators-page

operators-page: $(OPERATOR_PAGE_WRITERS)
	$(Q)for page in $(OPERATOR_PAGES); do \
		$(BUILD)/tools/operators-page-$$page >Documentation/$$page.rst || exit; \
	done

check-operators-page: $(OPERATOR_PAGE_WRITERS)
	$(Q)for page in $(OPERATOR_PAGES); do \
		$(BUILD)/tools/operators-page-$$page | diff -u Documentation/$$page.rst - || \
			{ echo "Documentation/$$page.rst is stale; run \"make operators-page\"" >&2; exit 1; }; \
	done
