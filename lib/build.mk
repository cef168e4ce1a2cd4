# SPDX-License-Identifier: MIT

SOVERSION := 0
LIBNEUTRON_LIBS := -ldrm -lm -pthread

sources_in = $(sort $(wildcard $(foreach dir,$(1),$(dir)/*.c $(dir)/*/*.c)))
VIRT_OPS_SOURCES := $(filter-out lib/ops/aten/% lib/ops/host/%,$(call sources_in,lib/ops))
LIBNEUTRON_OBJECTS := $(call objects,$(VIRT_OPS_SOURCES) \
	$(call sources_in,$(addprefix lib/,base format layout npu sim)))
COMPILER_OBJECTS := $(call objects,$(call sources_in,lib/compiler lib/ir lib/ops/aten lib/ops/host lib/runner))

# Instrumenting every access of the unrolled tiles takes a compiler minutes.
$(BUILD)/obj/lib/layout/%.o: OBJECT_FLAGS := $(if $(SANITIZE),-DLAYOUT_NO_UNROLLING)

LIBNEUTRON_SHARED := $(BUILD)/lib/libneutron.so
LIBNEUTRON_STATIC := $(BUILD)/lib/libneutron.a
# Everything, internal symbols included: for the tools and the tests, never installed.
LIBINTERNAL := $(BUILD)/obj/libinternal.a

ALL += $(LIBNEUTRON_SHARED) $(LIBNEUTRON_STATIC)

$(LIBNEUTRON_SHARED).$(VERSION): private SHARED_FLAGS := -shared \
	-Wl,-soname,libneutron.so.$(SOVERSION),--version-script=lib/libneutron.map
$(LIBNEUTRON_SHARED).$(VERSION): $(LIBNEUTRON_OBJECTS) lib/libneutron.map
	$(call link,$(SHARED_FLAGS) $(LIBNEUTRON_LIBS))

$(LIBNEUTRON_SHARED): $(LIBNEUTRON_SHARED).$(VERSION)
	$(Q)ln -sf $(<F) $@.$(SOVERSION)
	$(Q)ln -sf $(<F) $@

# One object with only the map's names global, so that ours cannot clash with an application's.
define link_public_object
$(call say,LD)
$(Q)$(CC) -r -nostdlib -o $@ $(filter %.o %.a,$^)
$(Q)$(OBJCOPY) $$(sed -n 's/^\s*\(neutron_\w*\);/--keep-global-symbol=\1/p' $(filter %.map,$^)) $@
endef

define archive
$(call say,AR)
@mkdir -p $(@D)
$(Q)rm -f $@ && $(AR) qcs $@ $^
endef

$(BUILD)/obj/libneutron.o: $(LIBNEUTRON_OBJECTS) lib/libneutron.map
	$(link_public_object)

$(LIBNEUTRON_STATIC): $(BUILD)/obj/libneutron.o
$(LIBINTERNAL): $(LIBNEUTRON_OBJECTS) $(COMPILER_OBJECTS)
$(LIBNEUTRON_STATIC) $(LIBINTERNAL):
	$(archive)
