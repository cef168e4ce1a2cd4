# SPDX-License-Identifier: MIT

$(BUILD)/obj/tests/unit/compat/%.o: NEUTRON_CPPFLAGS += $(COMPAT_CPPFLAGS)

# The shared library itself, so that its list of exports is tested too.
COMPAT_TEST_LIBS = -L$(BUILD)/lib -lNeutronDriver -Wl,-rpath,$(abspath $(BUILD)/lib)
COMPAT_TESTS := $(filter $(BUILD)/tests/unit/compat/%,$(UNIT_TESTS))
$(COMPAT_TESTS): $(LIBCOMPAT)
$(COMPAT_TESTS): private UNIT_LIBS += $(COMPAT_TEST_LIBS)
