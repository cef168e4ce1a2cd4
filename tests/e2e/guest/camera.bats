# SPDX-License-Identifier: MIT
# The camera guide's program, between the kernel's vivid camera and the driver.
# shellcheck disable=SC2154

load ../helpers

teardown() {
	modprobe -r vivid
}

# vivid shows colour bars at 640x360: white, yellow, cyan and green on the left. So the detector that
# make_detector.py describes finds green in the two left quarters, and nothing in the others.
finds_the_bars() {
	modprobe vivid n_devs=1 node_types=1 num_inputs=1 input_types=0 "$@"
	# By default, lines of text cover the upper left quarter.
	v4l2-ctl --set-ctrl osd_text_mode=2
	run -0 "$BUILD/Documentation/examples/camera/camera" "$(compiled "$FILES/quadrants.tflite")" /dev/video0 6
	((${#lines[@]} == 12))
	[[ $(grep -c 'class 1, score 0\.[34].*from 0,0 to 320,200$' <<<"$output") == 6 ]]
	[[ $(grep -c 'class 1, score 0\.[34].*from 0,200 to 320,360$' <<<"$output") == 6 ]]
	cut -d: -f1 <<<"$output" | uniq | sort -cuV
}

@test "camera: the example finds the boxes in a webcam's frames" {
	finds_the_bars
}

@test "camera: the guide's commands for a live camera work" {
	modprobe vivid n_devs=1 node_types=1 num_inputs=1 input_types=0
	cp "$(compiled "$FILES/quadrants.tflite")" detector.tflite
	run -0 bash -eo pipefail -c "$("$TOP/tests/support/code-blocks" "$TOP/Documentation/camera.rst" sh 'Use a live camera')"
	contains "$output" 'Bytes per Line'
	output=$(grep -o '{"format_version.*' <<<"$output")
	holds 'length == 10 and all(any(.detections[]; .class == 1 and .box[2] == 320))' --slurp
}

@test "camera: the example takes an RGB camera, by V4L2's own code" {
	modprobe vivid n_devs=1 node_types=1 num_inputs=1 input_types=0
	v4l2-ctl --set-fmt-video pixelformat=RGB3
	finds_the_bars
}

@test "camera: the example takes a multi-planar camera too" {
	finds_the_bars multiplanar=2
}
