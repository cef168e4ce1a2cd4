# SPDX-License-Identifier: MIT
# The LiteRT delegate. It links nothing of LiteRT, so it needs no package.

LIBDELEGATE := $(BUILD)/lib/libneutron_delegate.so
# NXP's newer images have a second name too. ldconfig wants each file's soname to be its own name.
DELEGATES := $(LIBDELEGATE) $(BUILD)/lib/liblitert_neutron_delegate.so
ALL += $(if $(filter aarch64-% x86_64-%,$(MACHINE)),$(DELEGATES))

# Some callers unload the library while an interpreter still has nodes to free.
$(DELEGATES): private SHARED_FLAGS = -shared -Wl,-soname,$(@F),-z,nodelete \
	-Wl,--version-script=lib/litert/exports.map,-rpath,'$$ORIGIN'
$(DELEGATES): $(call objects,$(call sources_in,lib/litert) lib/base/error.c lib/base/text.c) \
		lib/litert/exports.map $(LIBNEUTRON_SHARED)
	$(call link,$(SHARED_FLAGS) -L$(BUILD)/lib -lneutron -pthread)
