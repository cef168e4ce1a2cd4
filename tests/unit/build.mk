# SPDX-License-Identifier: MIT
# Each tests/unit/AREA/NAME_test.c is one cmocka program. The other sources of its area, and those
# in tests/support, are linked into it. An area's own area.mk may add prerequisites and UNIT_LIBS.

UNIT_SOURCES := $(sort $(wildcard tests/unit/*/*_test.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(UNIT_SOURCES))
unit_helpers = $(call objects,$(filter-out %_test.c,$(wildcard tests/unit/$(1)*.c)))

$(BUILD)/obj/tests/unit/%.o: NEUTRON_CPPFLAGS += -Itests/unit

.SECONDEXPANSION:
$(UNIT_TESTS): $(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o \
		$$(call unit_helpers,$$(dir $$*)) $(call objects,$(wildcard tests/support/*.c)) $(LIBINTERNAL)
	$(call link,$(UNIT_LIBS) -lcmocka $(LIBNEUTRON_LIBS))

include $(wildcard tests/unit/*/area.mk)

# UNIT=AREA or UNIT=AREA/NAME selects some of them.
UNIT_RUNS := $(addsuffix .run,$(filter $(BUILD)/tests/unit/$(UNIT)%,$(UNIT_TESTS)))

.PHONY: check-unit check-unit-sanitized $(UNIT_RUNS)
CHECKS += check-unit check-unit-sanitized

check-unit: $(UNIT_RUNS)

$(UNIT_RUNS): %.run: %
	$(Q)$<

check-unit-sanitized:
	$(Q)$(MAKE) BUILD=$(BUILD)/asan SANITIZE=address,undefined check-unit
