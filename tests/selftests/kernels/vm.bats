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

@test "code that spins in the kernel fails a command that succeeds" {
	echo 'obj-m := spin.o' >"$BATS_TEST_TMPDIR/Kbuild"
	cat >"$BATS_TEST_TMPDIR/spin.c" <<-'END'
		#include <linux/jiffies.h>
		#include <linux/module.h>
		static int __init spin(void)
		{
			const unsigned long end = jiffies + 4 * HZ;

			preempt_disable();
			while (time_before(jiffies, end))
				;
			preempt_enable();
			return 0;
		}
		module_init(spin);
		MODULE_DESCRIPTION("Stalls a CPU");
		MODULE_LICENSE("GPL");
	END
	tree=$("$BATS_TEST_DIRNAME/../../../tools/vm/kernel" stock)/build
	MAKEFLAGS='' make -s -C "$tree" M="$BATS_TEST_TMPDIR" modules
	run -1 vm -- sh -c 'echo 3 >/sys/module/rcupdate/parameters/rcu_cpu_stall_timeout &&
		insmod ../spin.ko'
	[[ $output == *"detected stall"*"the kernel warned" ]]
}

@test "time for which an emulated guest gets no CPU does not pass for it" {
	real=$(command -v qemu-system-x86_64)
	cat >qemu-system-x86_64 <<-END
		#!/bin/bash
		echo \$\$ >qemu.pid
		exec $real "\$@"
	END
	chmod +x qemu-system-x86_64
	# The guest never idles, and prints the longest step of its clock, in whole seconds.
	cat >script <<-'END'
		while :; do :; done &
		read -r last _ </proc/uptime
		end=$((${last%.*} + 1)) longest=0
		echo spinning
		while [ "${last%.*}" -lt $end ]; do
			read -r now _ </proc/uptime
			step=$((${now%.*} - ${last%.*})) last=$now
			[ $step -le $longest ] || longest=$step
		done
		echo $longest
	END
	starve() {
		read -r _ && kill -STOP "$(cat qemu.pid)" && sleep 4 && kill -CONT "$(cat qemu.pid)" && cat
	}
	[ "$(PATH=$PWD:$PATH NEUTRON_VM_KVM=0 vm -- sh script | starve)" = 1 ]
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

@test "a guest can have NXP's node in place of ours, and a camera" {
	run -0 "$BATS_TEST_DIRNAME/../../../tools/vm/run" --vendor --camera -- sh -ec '
		test -c /dev/neutron0 -a -c /dev/video0 -a ! -e /dev/accel
		cat /sys/module/neutron/parameters/power_mode /sys/class/neutron/neutron0/device/virtual_target'
	[[ $output == *$'0\nvirt' ]]
}

@test "a guest that does not finish is stopped" {
	run -1 vm --timeout 1 -- sleep 1000
	[[ $output == *"stopped after 1 s"* ]]
}

@test "wrong usage has status 2" {
	run -2 vm --kernel old -- true
	run -2 vm --
	run -2 vm --kernel debug --camera -- true
}
