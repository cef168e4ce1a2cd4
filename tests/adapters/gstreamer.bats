# SPDX-License-Identifier: MIT
# The element neutroninfer, in pipelines of gst-launch. GStreamer's own elements make the frames.
# shellcheck disable=SC2154

load gstreamer/helpers

ORANGE=(videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xffe06020)

# on_sim MODEL: sets $infer.
on_sim() {
	infer=(neutroninfer device=sim model="$1")
}

# Sets $skier to a source of the corpus's picture.
skier() {
	need_corpus
	on_sim "$(compiled "$CORPUS/plain/yolov8n.tflite")"
	skier=(filesrc location="$CORPUS/inputs/skigirl_320x320.rgb"
		! rawvideoparse format=rgb width=320 height=320)
}

@test "gstreamer: order, EOS, flushes, caps, strides, dropping and metadata, in a harness" {
	run -0 "$BUILD/tests/adapters/gstreamer/element_test" "$(colours_model)" \
		${CORPUS:+"$(compiled "$CORPUS/plain/yolov8n.tflite")"}
	grep -E 'PASSED|SKIPPED' <<<"$output" | sed 's/^/# /' >&3
}

@test "gstreamer: every format, at a width that makes padded rows" {
	on_sim "$(colours_model)"
	for format in NV12 NV21 I420 YV12 YUY2 UYVY RGB BGR RGBx BGRx xRGB xBGR RGBA BGRA ARGB ABGR; do
		sees_colour 224 96 32 "$(results "${ORANGE[@]}" \
			! "video/x-raw,format=$format,width=37,height=21" ! "${infer[@]}")"
	done
}

@test "gstreamer: both matrices and both ranges" {
	on_sim "$(colours_model)"
	for colorimetry in bt601 bt709 1:4:16:4 1:3:5:1; do
		sees_colour 224 96 32 "$(results "${ORANGE[@]}" ! video/x-raw,format=RGB ! videoconvert \
			! "video/x-raw,format=NV12,colorimetry=$colorimetry" ! "${infer[@]}")"
	done
}

@test "gstreamer: the model's normalisation and channel order" {
	on_sim "$(colours_model)"
	source=("${ORANGE[@]}" ! 'video/x-raw,format=RGB')
	sees_colour 32 96 224 "$(results "${source[@]}" ! "${infer[@]}" bgr=true)"
	sees_colour 100 40 10 "$(results "${source[@]}" ! "${infer[@]}" mean=24,16,12 std=2)"
}

@test "gstreamer: label files in the forms that neutronctl reads" {
	on_sim "$(colours_model)"
	printf '\xef\xbb\xbfred\r\ngreen\r\nblue' >windows.txt
	printf 'red\ngreen\nblue\n' | iconv -t UTF-16 >wide.txt
	printf '2  blue\n0  red\n1  green\n' >indexed.txt
	printf 'green,1\nred,0\nblue,2\n' >table.csv
	for labels in windows.txt wide.txt indexed.txt 'table.csv label-format=name,index'; do
		# shellcheck disable=SC2086
		run -0 results "${ORANGE[@]}" ! "${infer[@]}" top=2 labels=$labels
		[[ $(grep -oP 'label=\K[^;]*' <<<"$output" | xargs) == 'red green' ]]
	done
}

@test "gstreamer: the skier is found, in the frame's pixels" {
	skier
	# The golden input has each pixel twice. This frame has each four times, between bars to be cut off.
	run -0 results "${skier[@]}" ! videoscale method=nearest-neighbour ! video/x-raw,width=1280,height=1280 \
		! videobox left=-100 right=-100 ! video/x-raw,format=RGB \
		! "${infer[@]}" detect=true resize=crop threshold=0.5
	person=$(grep -oP 'detection, class=0, \K[^;]*' <<<"$output")
	run -0 neutronctl run "${infer[2]#model=}" -d sim -i "$CORPUS/golden/yolov8n.skigirl.in.bin" \
		--detect --json
	# shellcheck disable=SC2016
	holds '[.. | .detections? // empty][0][0].box as $golden | $ours | .score > 0.5 and
		([[.x0 - 100, .y0, .x1 - 100, .y1], $golden] | transpose | all(.[0] - .[1] * 2 | fabs < 0.1))' \
		--argjson ours "{$(sed -E 's/(\w+)=/"\1":/g' <<<"$person")}"
}

@test "gstreamer: frames change only when boxes are drawn" {
	skier
	gst-launch-1.0 -q "${skier[@]}" ! filesink location=source.rgb
	gst-launch-1.0 -q "${skier[@]}" ! "${infer[@]}" detect=true ! filesink location=passed.rgb
	cmp source.rgb passed.rgb
	gst-launch-1.0 -q "${skier[@]}" ! "${infer[@]}" detect=true draw=true ! filesink location=drawn.rgb
	green=$(od -An -v -tu1 -w3 drawn.rgb | grep -c '^ *0 255 *0$')
	((green > 500 && green < 5000))
}

@test "gstreamer: a wrong setting is an error that names the cause" {
	on_sim "$(colours_model)"
	refused() {
		run ! gst-launch-1.0 "${ORANGE[@]}" ! "${infer[@]}" "${@:2}" ! fakesink
		contains "$output" ERROR "$1"
	}
	refused 'absent.tflite: No such file' model=absent.tflite
	refused 'neutronctl compile' model="$DEMO_MODEL"
	refused 'has 2 inputs' model="$(compiled "$FILES/pair.tflite")"
	refused 'mean takes one number' mean=1,2
	refused 'set detect=true' draw=true
	refused yolov8 detect=true head=retina
	refused 'has 10 labels, but the model has 3 classes' labels="$DEMO_LABELS"
	printf 'green,1\nred,0\nblue,2\n' >table.csv
	refused 'add label-format=name,index' labels=table.csv
}

@test "gstreamer: the README and the guide work as written" {
	imitate_checkout
	neutronctl compile tools/demo/fashion.tflite -o build/fashion.tflite
	for commands in "$(code_blocks README.md sh GStreamer)" \
		"$(code_blocks Documentation/gstreamer.rst sh 'Classify frames')"; do
		run -0 env -u GST_PLUGIN_PATH bash -e <(grep -v 'make gstreamer' <<<"$commands")
		contains "$output" neutron-result Ankle
	done

	need_corpus
	bash -e <(code_blocks Documentation/gstreamer.rst sh 'Draw the boxes')
	[[ -s boxes.png ]]
}
