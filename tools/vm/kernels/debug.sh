# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154
# A small arm64 Linux 6.12 with the run-time checkers on.

RECIPE=("$here"/kernels/{source.sh,debug.sh,debug.config})

configure() {
	local dropped

	make -s -C "$1" O="$PWD/objects" tinyconfig >/dev/null
	"$1/scripts/kconfig/merge_config.sh" -m -O objects objects/.config \
		"$here/kernels/debug.config" >/dev/null
	make -s -C objects olddefconfig
	dropped=$(grep ^CONFIG "$here/kernels/debug.config" | grep -vxFf objects/.config || true)
	[[ ! $dropped ]] || die "Kconfig dropped: $dropped"
}

prepare() {
	local source modules

	need aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu flex:flex bison:bison bc:bc
	source=$("$here/kernel" source)/linux
	export ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
	configure "$source"

	echo "Building the debug kernel in $PWD; this takes several minutes, once"
	# Without TCP, which 9p does not need, some releases leave this call in dead code unresolved.
	echo '#pragma weak __reqsk_free' >objects/weak.h
	make -s -C objects -j"$(nproc)" CFLAGS_request_sock.o='-include weak.h' Image modules
	cp objects/arch/arm64/boot/Image image
	modules=root/lib/modules/$(<objects/include/config/kernel.release)
	mkdir -p "$modules" build
	find objects -name '*.ko' ! -name lima.ko -exec cp -t "$modules" {} +
	cp objects/modules.{order,builtin,builtin.modinfo} "$modules"
	cat >build/Makefile <<-END
		all \$(MAKECMDGOALS):
		$(printf '\t')\$(MAKE) -C $PWD/objects ARCH=$ARCH CROSS_COMPILE=$CROSS_COMPILE \$(MAKECMDGOALS)
		.PHONY: all \$(MAKECMDGOALS)
	END

	apt_open arm64 bookworm
	apt_unpack package busybox-static
	install -D package/bin/busybox root/bin/busybox
}
