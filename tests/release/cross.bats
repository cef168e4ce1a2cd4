#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Cross-compiling for arm64 takes only CC.

load helpers

setup_file() {
	ARM64_CC=$("$TOP/tools/setup/arm64-cc")
	export ARM64_CC
	cd "$WORK" || return
	user_make -C "$TOP" BUILD="${BUILD:-build}/cross" CC="$ARM64_CC" DESTDIR="$WORK/root" PREFIX=/usr \
		all install-library install-tools install-compat
}

arm64() {
	qemu-aarch64 -L /usr/aarch64-linux-gnu \
		-E LD_LIBRARY_PATH="$WORK/root/usr/lib:${ARM64_CC%/*}/usr/lib/aarch64-linux-gnu" "$@"
}

@test "every program and library is for arm64" {
	cd "$WORK/root/usr"
	run -0 readelf -h bin/* lib/lib*
	[ "$(sed -n 's/ *Machine: *//p' <<<"$output" | sort -u)" = AArch64 ]
}

@test "the arm64 tools and library compile and run a model" {
	cd "$WORK"
	prepare_example arm64 root/usr/bin/neutronctl
	"$ARM64_CC" -o classify "$CONSUMER/classify.c" -Iroot/usr/include -Lroot/usr/lib -lneutron
	classifies arm64 ./classify
}

@test "the NEON conversions and the operators pass their unit tests on arm64" {
	cd "$TOP"
	sources=(tests/unit/{frame,layout,sim}/*_test.c)
	programs=("${sources[@]/#/${BUILD:-build}/cross/}")
	user_make BUILD="${BUILD:-build}/cross" CC="$ARM64_CC" "${programs[@]%.c}"
	for program in "${programs[@]%.c}"; do
		arm64 "$program"
	done
}
