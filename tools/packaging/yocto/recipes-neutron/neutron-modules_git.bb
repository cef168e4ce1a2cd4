# SPDX-License-Identifier: MIT

SUMMARY = "Kernel driver for NXP's eIQ Neutron NPU"
DESCRIPTION = "The kernel needs the options in kernel/neutron/neutron.config."
LICENSE = "GPL-2.0-only"
LIC_FILES_CHKSUM = "file://LICENSES/GPL-2.0-only.txt;md5=b234ee4d69f5fce4486a80fdaf4a4263"

require neutron.inc

inherit module

# The top-level Makefile is for userspace, so Kbuild is called directly.
EXTRA_OEMAKE += "-C ${STAGING_KERNEL_DIR} M=${S}"
MAKE_TARGETS = "modules"

RPROVIDES:${PN} += "kernel-module-neutron"
