# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154
# The source of Linux 6.12, in linux/.

RECIPE=("$here/kernels/source.sh")

prepare() {
	need xz:xz-utils
	apt_open amd64 bookworm bookworm-security
	apt_unpack package linux-source-6.12
	mkdir linux
	xz -dc -T0 package/usr/src/linux-source-6.12.tar.xz | tar -x -C linux --strip-components=1
	rm -r package
}
