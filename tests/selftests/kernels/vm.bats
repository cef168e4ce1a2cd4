#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# tools/vm/run decides every test in a guest, so it must be able to fail.

bats_require_minimum_version 1.5.0

setup() {
	mkdir "$BATS_TEST_TMPDIR/it's a, folder"
	cd "$BATS_TEST_TMPDIR/it's a, folder" || return
}

vm() {
	"$BATS_TEST_DIRNAME/../../../tools/vm/run" --no-build --no-modules "$@"
}

@test "arguments, environment, streams, files and status pass through" {
	cat >script <<-'END'
		printf '%s|' "$@" "$WORD" "$(cat)" "$(ls /sys/class/net)"
		echo complaint >&2
		echo kept >file
		echo discarded >../outside
		exit 7
	END
	WORD="o'clock" run -7 --separate-stderr vm -- sh script "a 'b" '' '$*' < <(echo typed)
	[ "$output" = "a 'b||\$*|o'clock|typed|lo|" ]
	# The script's own notices, of a download or a second boot, come before the command's.
	# shellcheck disable=SC2154
	[ "${stderr_lines[-1]}" = complaint ]
	[ "$(cat file)" = kept ]
	[ ! -e ../outside ]
}

@test "a kernel warning fails a command that succeeds" {
	run -1 vm -- sh -c 'echo "<4>WARNING: CPU: 0 PID: 1 at example.c:1" >/dev/kmsg'
	[[ $output == *"example.c:1"*"the kernel warned" ]]
}

# crash_first_boot MODULES: a stand-in for QEMU that prints an oops, and then removes itself.
crash_first_boot() {
	cat >qemu-system-x86_64 <<-END
		#!/bin/bash
		for word; do
			[[ \$word != file:*/console ]] ||
				printf 'Oops: int3: 0000\\r\\nModules linked in:$1\\r\\n' >"\${word#file:}"
		done
		rm "\$0"
	END
	chmod +x qemu-system-x86_64
}

@test "a stale breakpoint gets a second boot only before any module is loaded" {
	PATH=$PWD:$PATH
	crash_first_boot ''
	run -0 vm -- echo booted
	[[ $output == *"booting again"*booted ]]
	crash_first_boot ' neutron'
	run -1 vm -- echo booted
	[[ $output == *"the kernel warned" ]]
}

@test "a guest that does not finish is stopped" {
	run -1 vm --timeout 1 -- sleep 1000
	[[ $output == *"stopped after 1 s"* ]]
}

@test "wrong usage has status 2" {
	run -2 vm --kernel old -- true
	run -2 vm --
}
