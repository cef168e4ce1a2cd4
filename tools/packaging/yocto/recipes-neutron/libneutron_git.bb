# SPDX-License-Identifier: MIT

SUMMARY = "Library and tools for NXP's eIQ Neutron NPU"
LICENSE = "MIT & GPL-2.0-only"
LIC_FILES_CHKSUM = "file://LICENSES/MIT.txt;md5=9752da4ef986be4bb667a32b94f5fa75"

require neutron.inc

DEPENDS = "jpeg json-c libdrm libexif libpng libyuv stb"

inherit pkgconfig python3-dir systemd bash-completion

# The drop-in library and the delegate take the place of NXP's, so they are built only on request.
PACKAGECONFIG ??= "gstreamer python"
PACKAGECONFIG[compat] = "install-compat"
PACKAGECONFIG[delegate] = "install-delegate"
PACKAGECONFIG[gstreamer] = "install-gstreamer,,gstreamer1.0 gstreamer1.0-plugins-base"
PACKAGECONFIG[python] = "install-python"

EXTRA_OEMAKE = "V=1 PREFIX=${prefix} BINDIR=${bindir} LIBDIR=${libdir} INCLUDEDIR=${includedir} \
    DATADIR=${datadir} FIRMWAREDIR=${nonarch_base_libdir}/firmware \
    UDEVDIR=${nonarch_base_libdir}/udev/rules.d UNITDIR=${systemd_system_unitdir} \
    PYTHONDIR=${PYTHON_SITEPACKAGES_DIR}"

# stb is a header. The build links it as a library, which is how Debian provides it.
LDFLAGS += "-L${B}"
do_compile:prepend() {
    ${CC} ${CFLAGS} -fPIC -DSTB_IMAGE_IMPLEMENTATION -xc -c ${STAGING_INCDIR}/stb/stb_image.h -o stb.o
    ${AR} rcs libstb.a stb.o
}

do_install() {
    oe_runmake DESTDIR=${D} install-library install-tools ${PACKAGECONFIG_CONFARGS}
}

PACKAGES =+ "${PN}-compat ${PN}-delegate ${PN}-gstreamer ${PN}-python ${PN}-runner ${PN}-tools \
    ${PN}-virt"
FILES:${PN} += "${nonarch_base_libdir}/udev"
FILES:${PN}-compat = "${libdir}/libNeutronDriver.so"
FILES:${PN}-delegate = "${libdir}/lib*_delegate.so"
FILES:${PN}-gstreamer = "${libdir}/gstreamer-1.0"
FILES:${PN}-python = "${PYTHON_SITEPACKAGES_DIR}"
RDEPENDS:${PN}-python = "${PN}-runner python3-asyncio python3-ctypes python3-numpy"
FILES:${PN}-runner = "${libdir}/libneutron-runner.so.*"
FILES:${PN}-tools = "${bindir}/neutronctl ${libdir}/neutron"
FILES:${PN}-virt = "${bindir}/neutron-virtd ${nonarch_base_libdir}/firmware ${systemd_system_unitdir}"
# The firmware image is an ELF file for the NPU's RISC-V core.
INSANE_SKIP:${PN}-virt = "arch"
RRECOMMENDS:${PN} = "kernel-module-neutron"

SYSTEMD_PACKAGES = "${PN}-virt"
SYSTEMD_SERVICE:${PN}-virt = "neutron-virtd.service"
SYSTEMD_AUTO_ENABLE:${PN}-virt = "disable"
