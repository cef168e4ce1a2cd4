# SPDX-License-Identifier: MIT
# The drop-in for NXP's library. It links the shared libneutron, so only the public API is in reach.

LIBCOMPAT := $(BUILD)/lib/libNeutronDriver.so
COMPAT_CPPFLAGS := -Ilib/compat/include
ALL += $(LIBCOMPAT)

$(BUILD)/obj/lib/compat/%.o: NEUTRON_CPPFLAGS += $(COMPAT_CPPFLAGS)

$(LIBCOMPAT): private SHARED_FLAGS := -shared -Wl,-soname,libNeutronDriver.so \
	-Wl,--version-script=lib/compat/libNeutronDriver.map,-rpath,'$$ORIGIN'
$(LIBCOMPAT): $(call objects,$(call sources_in,lib/compat)) lib/compat/libNeutronDriver.map \
		$(LIBNEUTRON_SHARED)
	$(call link,$(SHARED_FLAGS) -L$(BUILD)/lib -lneutron -pthread)
