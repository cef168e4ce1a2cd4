#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The archive itself, on a bare arm64 board in the guest, against the stand-in for NXP's node.

load helpers

ARCHIVE=$TOP/${BUILD:-build}/neutron-board-kit-arm64.tar.gz
CROSS=$TOP/${BUILD:-build}/cross

# Besides busybox, the board has only a C library and what plays NXP's library.
make_board() {
	local cc

	cc=$("$TOP/tools/setup/arm64-cc")
	mkdir -p board/{home,lib,usr/lib}
	cp /usr/aarch64-linux-gnu/lib/{ld-linux-aarch64.so.1,libc.so.6,libm.so.6} board/lib
	cp "${cc%/*}/usr/lib/aarch64-linux-gnu/libdrm.so.2" board/usr/lib
	"$cc" -shared -fPIC -o board/usr/lib/libNeutronDriver.so "$TOP/tests/release/board/other_library.c" \
		"$CROSS"/obj/lib/compat/*.o "$CROSS/lib/libneutron.a" -ldrm -lm
	cp "$TOP"/tests/e2e/files/pair.in?.bin board/home
	cp "$ARCHIVE" board/home/kit.tar.gz
	"$TOP/${BUILD:-build}/bin/neutronctl" compile "$TOP/tests/e2e/files/pair.tflite" \
		-o board/home/model.tflite
}

setup_file() {
	cd "$WORK" || return
	make_board
	"$TOP/tools/vm/run" --kernel debug --vendor --no-device -- "$TOP/tests/release/board/in-guest" "$WORK"
}

# ends CASE STATUS VERDICT: and leaves the report in $output.
ends() {
	cd "$WORK/$1" || return
	cat output
	[ "$(cat status)" = "$2" ]
	run -0 cat neutron-report-*/report.txt
	[[ ${lines[-1]} == $3* ]]
}

@test "kit: our stack gives the other library's answers, and both sets of outputs are kept" {
	ends same 0 "SAME: our stack gives NXP's answers."
	[[ $output == *'graph0.out1.bin: all '*"The recording of NXP's library"* ]]
	[[ $output == *'This NPU is virtual'* && $output != *'does not change the verdict'* ]]
	cd neutron-report-*
	[ -s running.dtb ]
	diff -r nxp ours
	cmp nxp/graph0.in1.bin "$TOP/tests/e2e/files/pair.in1.bin"

	# As in the manual's last step, which also shows that these are the model's true outputs.
	"$TOP/${BUILD:-build}/bin/neutronctl" selftest "$WORK/board/home/model.tflite" -d sim \
		--graph 0 -i nxp/graph0.in*.bin --expect nxp/graph0.out*.bin
}

@test "kit: another tensor order is found, named and used" {
	ends other-order 0 'SAME: * with NEUTRON_TENSOR_ORDER=inputs,scratch,weights,outputs'
}

@test "kit: a wrong output is not passed" {
	ends different 1 DIFFERENT
	[[ $output == *'graph0.out0.bin: 1 of '* ]]
}

@test "kit: it says what the board lacks, and our stack needs no library of the board's" {
	ends no-node 3 'INCOMPLETE: the board has no /dev/neutron0'
	ends bare 3 "INCOMPLETE: our stack ran the model*libNeutronDriver.so was not found"
}

@test "kit: every library that its binaries name is inside, and all are for arm64" {
	cd "$BATS_TEST_TMPDIR"
	tar -xzf "$ARCHIVE"
	cd neutron-board-kit
	[ -e lib/libneutron_delegate.so ] && [ -e lib/libneutron-runner.so ]
	while read -r file; do
		readelf -h "$file" | grep -q AArch64
		for name in $(needed_libraries "$file"); do
			[ -n "$(find lib -name "$name")" ]
		done
	done < <(find lib libexec -type f)

	[[ $(uname -m) != aarch64 ]] || return 0
	run -3 ./check-board "$WORK/board/home/model.tflite"
	[[ $output == *'run the kit on the board' ]]
}
