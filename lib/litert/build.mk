# SPDX-License-Identifier: MIT
# The LiteRT delegate. It links nothing of LiteRT, so it needs no package.

LIBDELEGATE := $(BUILD)/lib/libneutron_delegate.so
ALL += $(if $(filter aarch64-% x86_64-%,$(MACHINE)),$(LIBDELEGATE))

# Some callers unload the library while an interpreter still has nodes to free.
$(LIBDELEGATE): private SHARED_FLAGS := -shared -Wl,-soname,libneutron_delegate.so,-z,nodelete \
	-Wl,--version-script=lib/litert/exports.map,-rpath,'$$ORIGIN'
$(LIBDELEGATE): $(call objects,$(call sources_in,lib/litert) lib/base/error.c lib/base/text.c) \
		lib/litert/exports.map $(LIBNEUTRON_SHARED)
	$(call link,$(SHARED_FLAGS) -L$(BUILD)/lib -lneutron -pthread)
