# SPDX-License-Identifier: MIT
# neutronctl run, on sim. The expected outputs are TensorFlow Lite's; see make_files.py.
# shellcheck disable=SC2154

load helpers

# Of the output of nchw.pte and nhwc.pte, whose scale is 0.00606.
ONE_STEP=0.0061

setup() {
	enter_scratch
	boot=(neutronctl run "$(compiled "$DEMO_MODEL")" -d sim)
}

@test "run: raw, .npy and PNG inputs give the reference's bytes" {
	for input in boot.in0.bin boot.in0.npy boot.reals.npy boot.png; do
		"${boot[@]}" -i "$FILES/$input" -o "$input"
		cmp "$input/out0.bin" "$FILES/boot.out0.bin"
	done
}

@test "run: an input may be a pipe, and is then known by its content" {
	"${boot[@]}" -i - --expect "$FILES/boot.out0.bin" <"$FILES/boot.png"
	"${boot[@]}" -i <(cat "$FILES/boot.in0.npy") --expect <(cat "$FILES/boot.out0.npy")
}

@test "run: a .bin file is raw even if it starts like an image" {
	head -c 784 "$FILES/boot.large.jpg" >raw.bin
	{ head -c 128 "$FILES/boot.in0.npy" && cat raw.bin; } >same.npy
	"${boot[@]}" -i same.npy -o out
	"${boot[@]}" -i raw.bin --expect out/out0.bin
}

@test "run: a larger colour JPEG is classified, with labels and top-k" {
	run -0 "${boot[@]}" -i "$FILES/boot.large.jpg" --resize crop --labels "$DEMO_LABELS" --top 2
	[[ ${lines[1]} =~ ^\ +9\ +0\.9[0-9]+\ +Ankle\ boot$ ]]
	[[ ${lines[3]} == 'ran 1 Neutron graph on sim (virt) and 0 operators on the host' ]]
}

@test "run: --mean and --std go through the input's own scale" {
	"${boot[@]}" -i "$FILES/boot.png" --std 255 --expect "$FILES/boot.out0.bin"
	run -1 "${boot[@]}" -i "$FILES/boot.png" --mean 255 --std -255 --expect "$FILES/boot.out0.bin"
}

@test "run: several float inputs and outputs keep the model's order, as .bin and .npy" {
	neutronctl run "$(compiled "$FILES/pair.tflite")" -d sim -i "$FILES"/pair.in?.npy -o new/out --npy
	[[ $(ls -A new/out) == $'out0.bin\nout0.npy\nout1.bin\nout1.npy' ]]
	for file in new/out/*; do
		cmp "$file" "$FILES/pair.${file##*/}"
	done
}

@test "run: --json says what ran where" {
	run -0 "${boot[@]}" -i "$FILES/boot.png" --labels "$DEMO_LABELS" --top 20 --json
	holds '.device == "sim" and .target == "virt" and .dry_run == false and .driver_jobs == null'
	holds '.npu_graph_count == 1 and .host_operator_count == 0 and .runs[0].us.npu > 0'
	holds '.runs[0].outputs[0] | .type == "int8" and .shape == [1, 10] and (.top | length) == 10'
	holds '.runs[0].outputs[0].top[0] == { index: 9, score: 0.99609375, label: "Ankle boot" }'
}

@test "run: --expect finds a wrong element, and --tolerance counts steps" {
	{ head -c 3 "$FILES/boot.out0.bin" && printf '\x83' && tail -c 6 "$FILES/boot.out0.bin"; } >off.bin
	ends_with 1 'output 0 differs from off.bin' "${boot[@]}" -i "$FILES/boot.png" -e off.bin
	contains "$output" 'in 1 of 10 elements, first at 3, by up to 3'

	ends_with 1 differs "${boot[@]}" -i "$FILES/boot.png" -e off.bin --tolerance 2 --json
	holds '.runs[0].outputs[0].comparison | .matches == false and .max_difference == 3'
	run -0 "${boot[@]}" -i "$FILES/boot.png" -e off.bin --tolerance 3
	contains "$output" 'matches off.bin to within 3'
}

@test "run: --batch keeps each set's results apart" {
	head -c 784 /dev/zero >black.bin
	run -0 "${boot[@]}" --batch -i "$FILES/boot.png" black.bin "$FILES/boot.in0.npy" -o out --json
	holds '[.runs[].outputs[0].top[].index == 9] == [true, false, true]'
	cmp out/0/out0.bin "$FILES/boot.out0.bin"
	cmp out/2/out0.bin "$FILES/boot.out0.bin"
	run -1 cmp out/1/out0.bin "$FILES/boot.out0.bin"
}

@test "run: NEUTRON_DEVICE names the device, and -d overrides it" {
	NEUTRON_DEVICE=sim neutronctl run "$(compiled "$DEMO_MODEL")" -i "$FILES/boot.png"
	NEUTRON_DEVICE=/dev/null "${boot[@]}" -i "$FILES/boot.png"
}

@test "run: a .tflite's host operators run between its graphs" {
	run -0 neutronctl run "$(compiled "$FILES/detour.tflite")" -d sim -i "$FILES"/detour.in?.npy -o out --json
	holds '.npu_graph_count == 2 and .host_operator_count == 2'
	cmp out/out0.bin "$FILES/detour.out0.bin"
	cmp out/out1.bin "$FILES/detour.out1.bin"
}

@test "run: a host operator that is missing is named, and --graph runs around it" {
	refuses Mystery neutronctl run "$(compiled "$TOP/tests/models/passengers.tflite")" -d sim \
		-i /dev/null -o out
	contains "$stderr" '--graph N'
	model=$(compiled "$FILES/cosine.tflite")
	refuses 'no graph 2' neutronctl run "$model" -d sim -i "$FILES/cosine.in0.bin" --graph 2

	neutronctl run "$model" -d sim --graph 0 -i "$FILES/cosine.in0.bin" -o out
	printf '%b' "$(od -An -v -tf4 -w4 out/out0.bin | awk "$COSINES_AS_FLOAT32")" >cosines.bin
	neutronctl run "$model" -d sim --graph 1 -i cosines.bin --expect "$FILES/cosine.out0.bin"
}

# Each cosine is between 0.5 and 1, so its bits are those of 0.5 plus a fraction.
# shellcheck disable=SC2016
COSINES_AS_FLOAT32='{
	bits = 63 * 2^24 + int((2 * cos($1) - 1) * 2^23 + 0.5)
	for (i = 0; i < 4; i++) printf "\\x%02x", int(bits / 256^i) % 256
}'

# The expected outputs are ExecuTorch's; see tests/oracle/executorch/make_image_fixtures.py.
@test "run: a .pte takes an image or an array in either dim order, with a host operator inside" {
	for order in nchw nhwc; do
		for npu_transposes in True False; do
			neutronctl compile "$FILES/$order.pte" -o npu.pte --operators-not-to-delegate sin \
				--use-neutron-for-format-conversion $npu_transposes
			run -0 neutronctl run npu.pte -d sim -i "$FILES/image.in0.npy" -o out --npy --json \
				--expect "$FILES/$order.out0.npy" --tolerance "$ONE_STEP"
			holds '[.npu_graph_count, .host_operator_count, .fused_operator_count] == [2, 5, 4]'
			neutronctl run npu.pte -d sim -i "$TOP/tests/unit/neutronctl/files/rgb.png" \
				--mean 120,128,136 --std 32,64,128 --expect out/out0.npy
		done
	done
}

@test "run: a .pte with an 8-bit input takes real values by the scale that it states" {
	int8=(neutronctl run "$(compiled "$FILES/int8.pte")" -d sim)
	"${int8[@]}" -i "$FILES/image.in0.npy" -o out --expect "$FILES/nhwc.out0.npy" --tolerance 1
	"${int8[@]}" -i "$TOP/tests/unit/neutronctl/files/rgb.png" \
		--mean 120,128,136 --std 32,64,128 --expect out/out0.bin
	refuses "method 'input0_zp' has no Neutron graph; try --method forward" "${int8[@]}" --method input0_zp
}

@test "run: a bare payload's maps say which file is which" {
	neutronctl run "$(compiled "$FILES/pair.tflite")" -d sim --graph 0 -i "$FILES"/pair.in{0,1}.bin -o graph
	neutronctl pack "$(compiled "$FILES/pair.tflite")" --input-map 1,0 --output-map 1,0 -o payload
	neutronctl run payload -d sim -i "$FILES"/pair.in{1,0}.bin --expect graph/out{1,0}.bin
}

@test "run: --profile lists the operators of a model compiled for it" {
	refuses 'compile it with --profile' "${boot[@]}" -i "$FILES/boot.png" --profile -o out
	neutronctl compile --profile "$DEMO_MODEL" -o profiled.tflite
	run -0 neutronctl run profiled.tflite -d sim -i "$FILES/boot.png" --profile --json
	holds '[.runs[0].profile[] | select(.operator == "CONV_2D") | .ticks > 0] == [true, true]'
}

@test "run: NXP's models are refused by a virtual NPU, and a dry run shows no results" {
	need_corpus
	model=("$CORPUS"/neutron/imx95/yolov8n.*.tflite)
	refuses imx95 neutronctl run "${model[0]}" -d sim -i "$CORPUS/golden/yolov8n.skigirl.in.bin" -o out
	contains "$stderr" virt
	for file in "$CORPUS"/neutron/*/*; do
		run -0 neutronctl run "$file" -d sim --dry-run --json
		holds '.dry_run and .npu_graph_count > 0 and .runs[0].outputs == []'
	done
}
