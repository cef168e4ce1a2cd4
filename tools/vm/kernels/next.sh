# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154
# The newest amd64 kernel in Debian 13's backports. Its headers expect that release's compiler and
# C library, so those are unpacked next to it and pointed at each other.

RECIPE=("$here"/kernels/{next,debian}.sh)
# shellcheck source=tools/vm/kernels/debian.sh
. "$here/kernels/debian.sh"

TOOLCHAIN=({gcc,cpp}-14-x86-64-linux-gnu libc6 libelf1t64 libgmp10 libisl23 libmpc3 libmpfr6
	libssl3t64 libzstd1 zlib1g)

# relocate DIRECTORY...: makes the programs there run on the unpacked libraries.
relocate() {
	local libraries=$PWD/package/usr/lib/x86_64-linux-gnu file

	while read -r file; do
		patchelf --print-interpreter "$file" &>/dev/null || continue
		patchelf --force-rpath --set-rpath "$libraries" "$file"
		patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$file"
	done < <(find "$@" -type f -perm -u+x)
}

prepare() {
	local release

	need xz:xz-utils modinfo:kmod patchelf:patchelf
	apt_open amd64 trixie trixie-backports
	release=$(apt_release linux-image-amd64/trixie-backports)
	apt_unpack package linux-{base,binary,modules}-"$release-amd64" "linux-kbuild-$release" \
		"linux-headers-$release"-{amd64,common} "${TOOLCHAIN[@]}"
	adopt_packages "$release"
	sed -i "s|=/usr/src/|=$PWD/package/usr/src/|" build/Makefile
	relocate package/usr/{bin,libexec,lib/linux-kbuild-*}
	echo "override CC = $PWD/package/usr/bin/x86_64-linux-gnu-gcc-14" >>build/.kernelvariables
}
