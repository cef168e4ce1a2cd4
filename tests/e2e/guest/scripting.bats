# SPDX-License-Identifier: MIT
# The commands of scripting.rst, run as they are written.
# shellcheck disable=SC2154

load ../helpers
load daemon

setup() {
	enter_scratch
	cp "$(compiled "$DEMO_MODEL")" npu.tflite
}

teardown() {
	unplug
}

follow() {
	run -0 bash -ec "$("$TOP/tests/support/code-blocks" "$TOP/Documentation/scripting.rst" sh "$1")"
}

@test "scripting: the node is found, and its load is a percentage" {
	follow 'Finding the NPUs'
	[[ $output == /dev/accel/accel0 ]]
	follow 'The device, in sysfs'
	[[ $output == 0 ]]
}

@test "scripting: the trace shows a job from its submission to its end" {
	follow Tracepoints
	contains "$output" neutron_job_submit neutron_job_start neutron_job_end
}

@test "scripting: a core dump is saved and dismissed" {
	plug_in --fault halt --fault-count 1
	run -1 neutronctl bench npu.tflite -d "$node"
	dump=/sys/class/accel/${node##*/}/device/devcoredump/data
	eventually test -e "$dump"
	follow 'Core dumps'
	grep -q fault neutron.dump
	eventually test ! -e "$dump"
}
