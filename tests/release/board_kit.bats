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

# board_commands PAGE HEADING: what the reader types on the board.
board_commands() {
	"$TOP/tests/support/code-blocks" "$TOP/$1" console "$2" | sed -n 's/^root@board:[^#]*# //p'
}

# A folder as the manual has its reader fill it, and the commands that they then type.
follow_manual() {
	local cc

	cc=$("$TOP/tools/setup/arm64-cc")
	mkdir manual
	cp "$ARCHIVE" board/home/model.tflite manual
	"$cc" -D_GNU_SOURCE -o manual/my-program "$TOP/tests/release/board/program.c" -I"$TOP/lib/compat/include" \
		-I"$TOP/lib" -Lboard/usr/lib -lNeutronDriver
	cp manual/my-program manual/my-litert-program
	{
		board_commands README.md 'On a board'
		board_commands Documentation/bring-up.rst 'Step 2: run your own programs'
	} >manual/commands
}

setup_file() {
	cd "$WORK" || return
	make_board
	follow_manual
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

	# The manual's last step also shows that these are the model's true outputs.
	cp "$WORK/board/home/model.tflite" .
	step=$(board_commands Documentation/bring-up.rst "Step 4: check the driver against NXP's outputs")
	PATH=$TOP/${BUILD:-build}/bin:$PATH NEUTRON_DEVICE=sim run -0 sh -ec "$step"
	[[ $output == *passed* ]]
}

@test "kit: the commands of the README and of the bring-up guide work as they are written" {
	ends manual 0 "SAME: our stack gives NXP's answers."
	readme=$("$TOP/tests/support/code-blocks" "$TOP/README.md" console 'On a board')
	# make check-board-kit has run this one.
	[ "$(grep -v '^root@board' <<<"$readme")" = '$ make board-kit' ]
	[ "$readme" = "$("$TOP/tests/support/code-blocks" "$TOP/Documentation/bring-up.rst" console \
		"Step 1: compare with NXP's stack")" ]
}

@test "kit: a program gets our drop-in or our delegate only when it is given that folder" {
	lib=/tmp/neutron-board-kit/lib
	run -0 grep -e '^library: ' -e '^delegate: ' "$WORK/manual/output"
	[ "$(xargs <<<"$output")" = "library: $lib/drop-in/libNeutronDriver.so delegate: none \
library: /usr/lib/libNeutronDriver.so delegate: $lib/delegate/libneutron_delegate.so" ]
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
	ends old-kernel 3 "INCOMPLETE: this kernel's NPU driver is too old"
	[[ $output == *'generation C'* ]]
}

@test "kit: every library that its binaries name is inside, and all are for arm64" {
	cd "$BATS_TEST_TMPDIR"
	tar -xzf "$ARCHIVE"
	cd neutron-board-kit
	[ -e lib/libneutron-runner.so ]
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
