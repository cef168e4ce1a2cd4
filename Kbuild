# SPDX-License-Identifier: GPL-2.0-only

subdir-ccflags-y += -I$(src)/uapi
include $(src)/kernel/neutron/Kbuild.features

obj-m += $(patsubst $(src)/%Kbuild,%,$(wildcard $(src)/kernel/*/Kbuild))
