# SPDX-License-Identifier: MIT
# Frames in and boxes out. make_detector.py says what the small detector finds.
# shellcheck disable=SC2154

load helpers

setup() {
	enter_scratch
	detector=$(compiled "$FILES/quadrants.tflite")
	detect=(neutronctl run "$detector" -d sim --detect)
}

# repeat COUNT ESCAPES
repeat() {
	local spaces

	printf -v spaces '%*s' "$1" ''
	printf '%b' "${spaces// /"$2"}"
}

# A 64x32 NV12 frame with BT.601's pure red in its top right quarter, on black.
red_corner() {
	for _ in {1..16}; do repeat 32 '\x10' && repeat 32 '\x51' && repeat "${1-0}" x; done
	for _ in {1..16}; do repeat 64 '\x10' && repeat "${1-0}" x; done
	for _ in {1..8}; do repeat 32 '\x80' && repeat 16 '\x5a\xf0' && repeat "${1-0}" x; done
	for _ in {1..8}; do repeat 64 '\x80' && repeat "${1-0}" x; done
}

# The same as a picture.
red_corner_ppm() {
	printf 'P6 64 32 255\n'
	for _ in {1..16}; do repeat 32 '\0\0\0' && repeat 32 '\xff\0\0'; done
	repeat 1024 '\0\0\0'
}

finds() {
	holds "[.detections[] | [.class, .box]] == $1"
}

@test "frames: boxes are in the frame's own pixels, however it is fitted" {
	red_corner >frame
	red_corner_ppm >frame.ppm
	for input in 'frame --frame nv12:64x32' frame.ppm; do
		read -ra input <<<"$input"
		run -0 "${detect[@]}" -i "${input[@]}" --json
		finds '[[0, [32, 0, 64, 16]]]'
		holds '.detections == .runs[0].detections and .detections[0].score > 0.9'
		run -0 "${detect[@]}" -i "${input[@]}" --json --resize stretch --bgr
		finds '[[2, [32, 0, 64, 16]]]'
		run -0 "${detect[@]}" -i "${input[@]}" --json --resize crop
		finds '[[0, [32, 0, 48, 16]]]'
	done

	run -0 "${detect[@]}" -i frame --frame nv21:64x32 --crop 32x32+16+0 --json
	finds '[[2, [32, 0, 48, 16]]]'
	red_corner 16 >padded
	printf 'red\ngreen\nblue\nnone\n' >labels
	run -0 "${detect[@]}" -i padded --frame nv12:64x32 --stride 80 -l labels
	contains "$output" '1 detection' '32.0     0.0    64.0    16.0  red'
}

@test "frames: the matrix and the range are obeyed" {
	repeat 128 '\x50\x70\x50\x70' >green
	score() {
		"${detect[@]}" -i green --frame yuyv:16x16 --json "$@" | jq '.detections[0].score * 256'
	}
	# 2G - R - B, from the standards' equations.
	for case in '96' '86 --matrix bt709' '85 --range full' '76 --matrix bt709 --range full'; do
		read -ra words <<<"$case"
		output=$(score "${words[@]:1}")
		holds ". - ${words[0]} | fabs <= 3"
	done
}

@test "frames: a stream gives one line for each frame, as it comes" {
	coproc "${detect[@]}" -i - --frame nv12:64x32 --json -o out
	pid=$COPROC_PID to=${COPROC[1]}
	red_corner >&"$to"
	read -r -t 300 output <&"${COPROC[0]}"
	finds '[[0, [32, 0, 64, 16]]]'
	repeat 3072 '\x80' >&"$to"
	read -r -t 300 output <&"${COPROC[0]}"
	holds '.frame == 1 and .detections == [] and .format_version == 1'
	exec {to}>&-
	wait "$pid"
	[[ -e out/1/out0.bin ]]

	run -1 --separate-stderr "${detect[@]}" -i - --frame nv12:64x32 --json < <(red_corner && echo)
	finds '[[0, [32, 0, 64, 16]]]'
	contains "$stderr" "after 1 of a frame's 3072 bytes"
	refuses 'no frame' "${detect[@]}" -i - --frame nv12:64x32 </dev/null
}

@test "frames: a stream that is not raw, or has no end, is refused" {
	stream=("${detect[@]}" --frame nv12:64x32 -i)
	refuses 'set the camera to a raw format' "${stream[@]}" - < <(cat "$FILES"/photograph.jpg{,})
	refuses 'leave out --frame' "${stream[@]}" - <"$FILES/boot.png"
	refuses '-f rawvideo' "${stream[@]}" - < <(printf 'YUV4MPEG2 W64 H32\nFRAME\n' && red_corner)
	refuses 'standard input of -i -' "${stream[@]}" /dev/zero
	run -0 "${stream[@]}" <(red_corner) --json
	finds '[[0, [32, 0, 64, 16]]]'
}

@test "frames: --draw marks the boxes on the whole input" {
	red_corner >frame
	"${detect[@]}" -i frame --frame nv12:64x32 --draw boxes.png
	[[ $(od -An -tu1 -j16 -N8 boxes.png | xargs) == '0 0 0 64 0 0 0 32' ]]
	# The box and its caption are green, and hide most of the red.
	run -0 "${detect[@]}" -i boxes.png --resize stretch --json
	holds 'any(.detections[]; .class == 1 and .box == [32, 0, 64, 16])'

	"${detect[@]}" --batch -i boxes.png "$FILES/photograph.jpg" --draw set.jpg
	[[ -s set-0.jpg && -s set-1.jpg ]]
	cp boxes.png before.png
	"${detect[@]}" -i boxes.png --draw boxes.png
	cmp before.png boxes.png.orig
}

@test "frames: a wrong size, option or model is refused" {
	red_corner >frame
	cat frame frame >two
	head -c 768 frame >tensor.bin
	refuses 'there are 3072 bytes, but a 64x30 frame' "${detect[@]}" -i frame --frame nv12:64x30
	refuses 'several frames' "${detect[@]}" -i two --frame nv12:64x32
	refuses 'leave out --frame' "${detect[@]}" -i "$FILES/boot.png" --frame nv12:64x32
	refuses "with --frame" "${detect[@]}" -i frame
	refuses '--draw needs a picture' "${detect[@]}" -i tensor.bin --draw boxes.png
	refuses 'room for 4 classes' "${detect[@]}" -i tensor.bin --classes 5
	refuses 'cannot decode boxes from 1 output of 1x10' \
		neutronctl run "$(compiled "$DEMO_MODEL")" -d sim -i "$FILES/boot.png" --detect

	misuses 'wrong stride' "${detect[@]}" -i frame --frame nv12:64x32 --stride 63
	misuses 'no pixel format' "${detect[@]}" -i frame --frame mjpeg:64x32
	for frame in nv12 nv12:64 nv12:-1x2 nv12:64x32x; do
		misuses 'such as nv12:1280x720' "${detect[@]}" -i frame --frame $frame
	done
	misuses '1 to 16384' "${detect[@]}" -i frame --frame nv12:0x32
	misuses 'within the frame' "${detect[@]}" -i frame --frame nv12:64x32 --crop 64x32+1+0
	misuses 'bt601 or bt709' "${detect[@]}" -i frame --frame nv12:64x32 --matrix bt2020
	misuses 'need --frame' "${detect[@]}" -i frame --stride 64
	misuses 'need --detect' neutronctl run "$detector" -i frame --threshold 0.5
	misuses '.png or .jpg' "${detect[@]}" -i frame --draw boxes.gif
}

@test "frames: bench shows the frame and the boxes as stages" {
	run -0 neutronctl bench "$detector" -d sim --frame yuyv:640x480 --detect -n 5 --json
	holds '.latency_us | .frame.min > 0 and .boxes.min > 0'
	holds '.latency_us | (del(.total) | map(.mean) | add) / .total.mean | . > 0.999 and . < 1.001'
}

@test "frames: yolov8n finds the skier in a 720p NV12 frame where the golden output has her" {
	need_corpus
	detect=(neutronctl run "$(compiled "$CORPUS/plain/yolov8n.tflite")" -d sim --detect --json)
	golden=$("${detect[@]}" -i "$CORPUS/golden/yolov8n.skigirl.in.bin" -e "$CORPUS/golden/yolov8n.skigirl.out0.bin")

	# The picture fills the middle 720x720 of a grey frame.
	od -An -v -tu1 -w3 "$CORPUS/inputs/skigirl_320x320.rgb" | LC_ALL=C awk '
		function at(x, y) { return x < 280 || x >= 1000 ? -1 : int(y * 4 / 9) * 320 + int((x - 280) * 4 / 9) }
		{ Y[NR - 1] = 16.5 + 0.257 * $1 + 0.504 * $2 + 0.098 * $3
		  U[NR - 1] = 128.5 - 0.148 * $1 - 0.291 * $2 + 0.439 * $3
		  V[NR - 1] = 128.5 + 0.439 * $1 - 0.368 * $2 - 0.071 * $3 }
		END { Y[-1] = 114; U[-1] = V[-1] = 128
		      for (y = 0; y < 720; y++) for (x = 0; x < 1280; x++) printf "%c", int(Y[at(x, y)])
		      for (y = 0; y < 720; y += 2) for (x = 0; x < 1280; x += 2) printf "%c%c", int(U[at(x, y)]), int(V[at(x, y)]) }' >skier.nv12

	for fit in letterbox crop; do
		run -0 "${detect[@]}" -i skier.nv12 --frame nv12:1280x720 --resize $fit
		# shellcheck disable=SC2016
		holds 'def area: (.[2] - .[0]) * (.[3] - .[1]);
			($golden.detections[0].box | map(. * 720 / 640) | .[0, 2] += 280) as $her |
			[.detections[] | select(.class == 0)] | length == 1 and (.[0] | .score > 0.7 and
			(([.box, $her] | transpose | (.[:2] | map(max)) + (.[2:] | map(min)) | area) as $both |
			 $both / ((.box | area) + ($her | area) - $both) > 0.75))' --argjson golden "$golden"
	done
}

@test "frames: an SSD's post-processed outputs give the skier" {
	need_corpus
	{ printf 'P6 320 320 255\n' && cat "$CORPUS/inputs/skigirl_320x320.rgb"; } >skier.ppm
	detect=(neutronctl run "$(compiled "$CORPUS/zoo/ssd_mobilenet_v1_uint8.tflite")" -d sim --detect)
	printf 'person\nbicycle\n' >labels
	run -0 "${detect[@]}" -i skier.ppm -l labels --json
	# The stored box is top, left, bottom, right, as fractions.
	read -r y0 x0 y1 x1 < <(od -An -tf4 -N16 "$CORPUS/zoo/expected/ssd_mobilenet_v1_uint8.out0.bin")
	holds ".detections[0] | .label == \"person\" and
		([.box, [$x0, $y0, $x1, $y1]] | transpose | all(.[0] - 320 * .[1] | fabs < 12))"

	# TensorFlow's own label file begins with the background.
	printf '???\nperson\n' >labels
	run -0 "${detect[@]}" -i skier.ppm -l labels --json
	holds '.detections[0].label == "person"'

	# Like its training pictures, a wide one is stretched unless --resize says otherwise.
	{ printf 'P6 320 200 255\n' && head -c 192000 "$CORPUS/inputs/skigirl_320x320.rgb"; } >wide.ppm
	"${detect[@]}" -i wide.ppm --resize stretch -o stretched
	"${detect[@]}" -i wide.ppm -e stretched/out?.bin
}

@test "frames: the commands of the camera guide work" {
	cp "$detector" detector.tflite
	cp "$FILES/photograph.jpg" photo.jpg
	printf 'red\ngreen\nblue\nnone\n' >labels.txt
	head -c $((1280 * 720 * 3 / 2)) /dev/zero >frame.nv12
	run -0 env NEUTRON_DEVICE=sim bash -ec "$("$TOP/tests/support/code-blocks" "$TOP/Documentation/camera.rst" sh 'Try a picture' &&
		"$TOP/tests/support/code-blocks" "$TOP/Documentation/camera.rst" sh 'Try raw frames')"
	contains "$output" '  red' '"frame":1' 'boxes '
	[[ -s boxes.png ]]
}
