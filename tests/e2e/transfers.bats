# SPDX-License-Identifier: MIT
# The transfer records of NXP's own microcode, in inspect, at load and in a dry run on sim.
# shellcheck disable=SC2016,SC2154

load helpers

setup() {
	enter_scratch
	need_corpus
	cp "$CORPUS"/neutron/imx95/yolov8n.*.tflite model.tflite
	chmod u+w model.tflite
	microcode=$(grep -obUa nMCd model.tflite | sed -n '1s/:.*//p')
	dry_run=(neutronctl run model.tflite -d sim --dry-run -i "$CORPUS/golden/yolov8n.skigirl.in.bin")
}

# change OFFSET BYTES: in the microcode.
change() {
	printf %b "$2" | dd of=model.tflite bs=1 seek=$((microcode + $1)) conv=notrunc status=none
}

@test "transfers: inspect gives the bytes that each tensor is read and written" {
	run -0 neutronctl inspect model.tflite --json
	holds '.graphs[0].transfers | .checked and .records == 1348 and .unchecked_records == 0'
	holds '.graphs[0].transfers.tensors | all(.bytes_reached == .bytes) and
		(.[3] | [.tensor, .bytes_read, .writes, .bytes_written]) == ["output 1", 0, 4, 512000] and
		(.[8] | [.tensor, .reads, .bytes_read, .bytes_written]) == ["kernels", 2, 28320, 0]'
	run -0 neutronctl inspect model.tflite
	grep -Eq '^ +output 1 +0 +0 +4 +512000$' <<<"$output"

	run -0 neutronctl inspect "$(compiled "$DEMO_MODEL")" --json
	holds '.graphs[0] | has("transfers") and .transfers == null'
}

@test "transfers: a graph that would write its weights is refused, and an unknown form is not" {
	# The last record of the first chunk is a write. It now names tensor 1.
	change $((0xc460 + 24 + 0x1de0 + 0x1ec - 2)) '\x01'
	refuses 'its read-only tensor "weights"' "${dry_run[@]}"

	change 0xc460 '\x01'
	run -0 neutronctl inspect model.tflite
	contains "$output" 'transfers: unchecked'
	run -0 "${dry_run[@]}"
}

@test "transfers: the order of the first release would write over the weights" {
	run -0 "${dry_run[@]}"
	NEUTRON_TENSOR_ORDER=inputs,outputs,weights,scratch,profile,debug,kernels \
		refuses 'would write "output 0" over "weights"' "${dry_run[@]}"
}
