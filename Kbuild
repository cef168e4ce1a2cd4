# SPDX-License-Identifier: GPL-2.0-only

subdir-ccflags-y += -I$(src)/uapi

obj-m += $(patsubst $(src)/%Kbuild,%,$(wildcard $(src)/kernel/*/Kbuild))
