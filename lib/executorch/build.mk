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

EXECUTORCH_OBJECTS := $(call objects,$(wildcard lib/executorch/*.c))
$(EXECUTORCH_OBJECTS): OBJECT_FLAGS := -fvisibility=hidden

$(EXECUTORCH_BACKEND): private BACKEND_FLAGS = -shared -Wl,-soname,$(@F),-rpath,'$$ORIGIN' \
	-L$(BUILD)/lib -lneutron $(call executorch_flags,--libs) -lstdc++ -pthread
$(EXECUTORCH_BACKEND): $(BUILD)/obj/lib/executorch/backend.o $(EXECUTORCH_OBJECTS) \
		$(LIBNEUTRON_SHARED)
	$(call link,$(BACKEND_FLAGS))

.PHONY: executorch
executorch: $(EXECUTORCH_BACKEND)

# The Python package builds the backend itself, for the ExecuTorch that is installed beside it.
.PHONY: python-backend-sources
python-libraries: python-backend-sources
python-backend-sources:
	$(Q)install -C -m 644 -D -t '$(PYTHON_ROOT)/neutron_npu/lib/executorch' \
		$(wildcard lib/executorch/*.[ch] lib/executorch/*.cpp)
	$(Q)install -C -m 644 -D -t '$(PYTHON_ROOT)/neutron_npu/lib/executorch/neutron' \
		$(wildcard lib/include/neutron/*.h)
