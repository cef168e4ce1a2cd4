# SPDX-License-Identifier: MIT
# `make modules` builds for KDIR, or else for the guest kernel that KERNEL names.

KERNEL ?= stock
kdir_name = kdir-$(firstword $(shell echo $(abspath $(KDIR)) | cksum))
MODULES_BUILD := $(BUILD)/modules/$(if $(KDIR),$(kdir_name),$(KERNEL))
kernel_tree = $(if $(KDIR),$(abspath $(KDIR)),$$(tools/vm/kernel $(KERNEL))/build)

# For recipes: the source of Linux 6.12, fetched on first use.
LINUX_SOURCE = $$(tools/vm/kernel source)/linux

# $(call kbuild,DIRECTORY,ARGUMENTS). Linux 6.12 writes objects next to their sources, so it is
# given a tree of links.
define kbuild
$(Q)mkdir -p $(1)
$(Q)find $(1) -xtype l -delete
$(Q)cp -rsf $(abspath $(wildcard Kbuild kernel uapi)) $(1)
+$(Q)tree=$(kernel_tree) && $(MAKE) $(if $(V),,-s) -C "$$tree" M=$(abspath $(1)) $(2)
endef

.PHONY: modules modules_install

# For a guest kernel, the caller's CC and CFLAGS describe userspace only.
modules: MAKEOVERRIDES := $(if $(KDIR),$(MAKEOVERRIDES))
modules:
	+$(if $(wildcard Kbuild),$(call kbuild,$(MODULES_BUILD),modules))

modules_install: modules
	$(if $(KDIR),,$(error modules_install needs KDIR, the kernel to install for))
	$(call kbuild,$(MODULES_BUILD),$(if $(DESTDIR),INSTALL_MOD_PATH=$(abspath $(DESTDIR))) $@)
