# SPDX-License-Identifier: MIT
# The transfers of NXP's own microcode, replayed through the driver and through NXP's interface.
# shellcheck disable=SC2154

load ../helpers
load daemon

teardown() {
	unplug
}

# replays_yolov8n DAEMON_OPTION...
replays_yolov8n() {
	need_corpus
	plug_in --target imx95 --dry-run "$@"
	yolo=(neutronctl run "$CORPUS"/neutron/imx95/yolov8n.*.tflite -d "$node"
		-i "$CORPUS/golden/yolov8n.skigirl.in.bin")
	refuses 'dry run' "${yolo[@]}" -o out
	run -0 "${yolo[@]}" --dry-run
	contains "$output" 'no results'
	NEUTRON_TENSOR_ORDER=inputs,outputs,weights,scratch,profile,debug,kernels \
		refuses 'code 0x212' "${yolo[@]}" --dry-run
}

@test "replay: yolov8n passes through the driver, but not in the order of the first release" {
	replays_yolov8n
	grep -q 'would write "output 0" over "weights"' /sys/kernel/debug/accel/*/fw_log
}

@test "replay: yolov8n passes through /dev/neutron0, but not in the order of the first release" {
	replays_yolov8n --vendor D
}
