# SPDX-License-Identifier: MIT
# The toolchain, and the rules that every build.mk shares.

BUILD ?= build
CFLAGS ?= -O2 -g
CORPUS ?= $(wildcard ../shared/corpus)
override CORPUS := $(abspath $(CORPUS))
export CORPUS

# Asking the compiler for its binutils is what lets a cross build name only CC.
ifeq ($(origin AR),default)
AR := $(shell $(CC) -print-prog-name=ar 2>/dev/null)
endif
ifeq ($(origin OBJCOPY),undefined)
OBJCOPY := $(shell $(CC) -print-prog-name=objcopy 2>/dev/null)
endif
PKG_CONFIG ?= pkg-config
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)

# Targets that `make` builds and that `make check` runs.
ALL :=
CHECKS :=

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 \
	-Wundef -Wno-unused-parameter $(if $(WERROR),-Werror)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
DRM_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libdrm 2>/dev/null))
NEUTRON_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DNEUTRON_VERSION='"$(VERSION)"' \
	-Ilib/include -Ilib -Iuapi $(DRM_CFLAGS)
# A fused multiply-add rounds once where the reference kernels round twice.
NEUTRON_CFLAGS := -std=gnu11 -fPIC -fno-semantic-interposition -ffp-contract=off $(WARNINGS) \
	$(SANITIZE_FLAGS)

# For a sub-make, unless the caller chose a number of jobs.
ALL_CORES = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-7s %s\n' $(1) $@)

# $(call objects,SOURCES)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# $(call link,EXTRA FLAGS): a recipe that links the rule's objects and archives.
define link
$(call say,LD)
@mkdir -p $(@D)
$(Q)$(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(1)
endef

# Objects for another architecture, or of another release, are out of date.
BUILT_FOR := $(firstword $(subst -, ,$(MACHINE))) $(VERSION)
ifneq ($(file <$(BUILD)/obj/built-for),$(BUILT_FOR))
.PHONY: $(BUILD)/obj/built-for
endif
$(BUILD)/obj/built-for:
	@mkdir -p $(@D) && echo '$(BUILT_FOR)' >$@

$(BUILD)/obj/tests/%.o: NEUTRON_CPPFLAGS += -Itests

# Set OBJECT_FLAGS on an object for flags that it alone needs.
$(BUILD)/obj/%.o: %.c $(BUILD)/obj/built-for
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(NEUTRON_CPPFLAGS) $(CPPFLAGS) $(NEUTRON_CFLAGS) $(CFLAGS) $(OBJECT_FLAGS) \
		-MMD -MP -c -o $@ $<

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
