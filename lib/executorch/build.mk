# SPDX-License-Identifier: MIT
# `make executorch EXECUTORCH=DIR` builds the backend. DIR has ExecuTorch's include/ and lib/, as
# its Python package does.

EXECUTORCH_BACKEND := $(BUILD)/lib/libexecutorch_backend_neutron.so
CXXFLAGS ?= -O2 -g

executorch_flags = $(or $(shell $(PKG_CONFIG) $(1) $(EXECUTORCH)/lib/pkgconfig/executorch.pc), \
	$(error set EXECUTORCH to an ExecuTorch of release 1.6 or later))

# A recipe that compiles a C++ source against ExecuTorch.
define compile_for_executorch
$(call say,CXX)
@mkdir -p $(@D)
$(Q)$(CXX) -std=c++17 -fPIC -Wall -Wextra -Ilib/include $(CPPFLAGS) $(CXXFLAGS) \
	$(patsubst -I%,-isystem %,$(call executorch_flags,--cflags)) -MD -MP -c -o $@ $<
endef

$(BUILD)/obj/lib/executorch/backend.o: lib/executorch/backend.cpp
	$(compile_for_executorch)

$(BUILD)/obj/lib/executorch/delegate.o: OBJECT_FLAGS := -fvisibility=hidden

$(EXECUTORCH_BACKEND): private BACKEND_FLAGS = -shared -Wl,-soname,$(@F),-rpath,'$$ORIGIN' \
	-L$(BUILD)/lib -lneutron $(call executorch_flags,--libs) -lstdc++
$(EXECUTORCH_BACKEND): $(addprefix $(BUILD)/obj/lib/executorch/,backend.o delegate.o) \
		$(LIBNEUTRON_SHARED)
	$(call link,$(BACKEND_FLAGS))

.PHONY: executorch
executorch: $(EXECUTORCH_BACKEND)
