# SPDX-License-Identifier: MIT
# `make python` assembles the package in $(BUILD)/python. pip builds it through wheel_hooks.py.

# The compiler has no public interface, so the package gets a private library that holds it.
LIBPYTHON_NATIVE := $(BUILD)/lib/libneutron-python.so
ALL += $(LIBPYTHON_NATIVE)

$(LIBPYTHON_NATIVE): private SHARED_FLAGS := -shared \
	-Wl,--version-script=lib/python/native/exports.map,--no-undefined
$(LIBPYTHON_NATIVE): $(call objects,$(call sources_in,lib/python/native)) $(LIBINTERNAL) \
		lib/python/native/exports.map
	$(call link,$(SHARED_FLAGS) $(LIBNEUTRON_LIBS))

PYTHON_ROOT ?= $(BUILD)/python
PYTHON_SOURCES := $(shell find lib/python/neutron_npu -name '*.py' -o -name py.typed)
# What goes into neutron_npu/lib, by the names that the loader asks for.
PYTHON_LIBRARIES := $(LIBNEUTRON_SHARED).$(SOVERSION) $(BUILD)/lib/libneutron-runner.so.$(SOVERSION) \
	$(LIBPYTHON_NATIVE)

.PHONY: python python-libraries

python-libraries: $(PYTHON_LIBRARIES:%.$(SOVERSION)=%)
	$(Q)install -D -t '$(PYTHON_ROOT)/neutron_npu/lib' $(PYTHON_LIBRARIES)

python: python-libraries
	$(Q)cd lib/python && cp -u --parents $(PYTHON_SOURCES:lib/python/%=%) '$(abspath $(PYTHON_ROOT))'
