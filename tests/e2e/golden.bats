# SPDX-License-Identifier: MIT
# Real models give the bytes of TensorFlow Lite's reference kernels on sim. guest/golden.bats does
# the same through the kernel.
# shellcheck disable=SC2154

load helpers

@test "golden: MLPerf Tiny" {
	gives_golden_bytes sim mlperf_ad01 mlperf_kws mlperf_resnet8 mlperf_vww
}

@test "golden: small models" {
	gives_golden_bytes sim cifarnet hello_world_int8 micro_speech person_detect
}

@test "golden: MobileNet V1 and V2" {
	gives_golden_bytes sim mobilenet_v1_025_128 mobilenet_v2_224_int8
}

@test "golden: detectors" {
	gives_golden_bytes sim nanodet_m persondetect_160x128 yolov8n
}

# bmp_of WIDTH HEIGHT FILE: raw RGB as an image. A row must be a multiple of four bytes.
bmp_of() {
	local number

	printf BM
	for number in 0 0 54 40 "$1" $((-$2)) $((24 << 16 | 1)) 0 0 0 0 0 0; do
		printf '%b' "$(printf '\\x%02x' $((number & 255)) $((number >> 8 & 255)) \
			$((number >> 16 & 255)) $((number >> 24 & 255)))"
	done
	printf '%b' "$(od -An -v -tx1 -w3 "$3" | awk '{ printf "\\x%s\\x%s\\x%s", $3, $2, $1 }')"
}

@test "golden: images give the same bytes as the prepared tensors, and the right label" {
	need_corpus
	bmp_of 128 128 "$CORPUS/inputs/stopwatch_128x128.rgb" >stopwatch.bmp
	run -0 neutronctl run "$(compiled "$CORPUS/plain/mobilenet_v1_025_128.tflite")" -d sim \
		-i stopwatch.bmp --labels "$CORPUS/inputs/labels_imagenet.txt" --json \
		--expect "$CORPUS/golden/mobilenet_v1_025_128.stopwatch.out0.bin"
	holds '.runs[0].outputs[0].top[0] | .index == 827 and .label == "stopwatch"'

	bmp_of 224 224 "$CORPUS/inputs/bird_224x224.rgb" >bird.bmp
	neutronctl run "$(compiled "$CORPUS/plain/mobilenet_v2_224_int8.tflite")" -d sim -i bird.bmp \
		--expect "$CORPUS/golden/mobilenet_v2_224_int8.bird.out0.bin"

	neutronctl run "$(compiled "$CORPUS/plain/person_detect.tflite")" -d sim --signed-pixels --batch \
		-i "$CORPUS"/inputs/{,no_}person.bmp \
		--expect "$CORPUS"/golden/person_detect.{,no_}person.out0.bin
}

@test "golden: a resized image is still recognised" {
	need_corpus
	bmp_of 128 128 "$CORPUS/inputs/couple_128x128.rgb" >couple.bmp
	neutronctl run "$(compiled "$CORPUS/plain/mlperf_vww.tflite")" -d sim -i couple.bmp \
		--resize stretch --expect "$CORPUS/golden/mlperf_vww.couple.out0.bin" --tolerance 8
}
