# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154
# Debian 12's own Linux 6.12 for amd64.

RECIPE=("$here"/kernels/{stock,debian}.sh)
# shellcheck source=tools/vm/kernels/debian.sh
. "$here/kernels/debian.sh"

prepare() {
	local release

	need xz:xz-utils modinfo:kmod
	apt_open amd64 bookworm bookworm-security
	release=$(apt_release linux-image-6.12-amd64)
	apt_unpack package "linux-image-$release-amd64" "linux-kbuild-$release" \
		"linux-headers-$release"-{amd64,common}
	adopt_packages "$release"
}
