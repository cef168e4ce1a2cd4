# SPDX-License-Identifier: MIT
# The element on the guest's virtual camera and a device node.
# shellcheck disable=SC2154

load helpers

# The tests on the host have scanned the plugins, which would take minutes here.
export GST_REGISTRY_UPDATE=no

@test "guest: frames of the camera go through the kernel" {
	v4l2_green=(v4l2src num-buffers=6 extra-controls='c,test_pattern=8,osd_text_mode=2')
	for format in YUY2 NV12; do
		run -0 results "${v4l2_green[@]}" ! "video/x-raw,format=$format,width=640,height=360" \
			! neutroninfer model="$(colours_model)"
		((${#lines[@]} == 6))
		sees_colour 0 255 0 "${lines[5]}"
	done
	run -0 neutronctl list --json
	holds '.devices[0].jobs_completed == 12'
}

@test "guest: the guide's camera pipeline works as written" {
	imitate_checkout
	neutronctl compile tools/demo/fashion.tflite -o build/fashion.tflite
	run -0 bash -e <(code_blocks Documentation/gstreamer.rst sh 'A live camera')
	contains "$output" neutron-result
}

@test "guest: a lost device is an error on the bus" {
	node=$(neutron-virtd --background --pid-file virtd.pid 2>virtd.log 3>&-)
	timeout 600 gst-launch-1.0 -m videotestsrc ! video/x-raw,width=32,height=32 \
		! neutroninfer model="$(colours_model)" device="$node" ! fakesink >launch.log 2>errors 3>&- &
	until grep -q neutron-result launch.log; do
		kill -0 $!
		sleep 0.2
	done
	kill "$(<virtd.pid)"
	status=0
	wait $! || status=$?
	((status == 1))
	contains "$(<errors)" 'ERROR: from element' neutroninfer "$node"
}
