# SPDX-License-Identifier: MIT
# Set NEUTRON_GIT to where the repository is, and NEUTRON_SRCREV to the commit that you want.

NEUTRON_GIT ?= "git://${@os.path.realpath(d.getVar('THISDIR') + '/../../../..')};protocol=file"
NEUTRON_SRCREV ?= "${AUTOREV}"

SRC_URI = "${NEUTRON_GIT};branch=main"
SRCREV = "${NEUTRON_SRCREV}"
PV = "0.2.0+git"
S = "${WORKDIR}/git"
