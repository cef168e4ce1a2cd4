# SPDX-License-Identifier: MIT

NEUTRONCTL_TESTS := $(filter $(BUILD)/tests/unit/neutronctl/%,$(UNIT_TESTS))

$(BUILD)/obj/tests/unit/neutronctl/%.o: NEUTRON_CPPFLAGS += -Itools

$(NEUTRONCTL_TESTS): $(filter-out %/main.o,$(NEUTRONCTL_OBJECTS))
$(NEUTRONCTL_TESTS): UNIT_LIBS := $(NEUTRONCTL_LIBS)
