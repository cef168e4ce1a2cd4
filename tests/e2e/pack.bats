# SPDX-License-Identifier: MIT
# pack and unpack, mostly on NXP's files, whose blobs the corpus's expected.json locates.
# shellcheck disable=SC2154,SC2016

load helpers

# bytes FILE OFFSET COUNT
bytes() {
	tail -c "+$(($2 + 1))" "$1" | head -c "$3"
}

header() {
	od -An -tx1 -w64 -N "$2" "$1" | cut -c2-
}

pack_parts() {
	neutronctl pack --microcode "$1.microcode.bin" --weights "$1.weights.bin" \
		--kernels "$1.kernels.bin" "${@:2}"
}

@test "unpack: the blobs of every graph of every converted .tflite" {
	need_corpus
	for model in "$CORPUS"/neutron/*/*.tflite; do
		neutronctl unpack "$model" -o parts
		jq -r --arg file "${model#"$CORPUS"/}" '.[$file].neutron_nodes | to_entries[] |
			.key as $graph | .value | to_entries[] | select(.value | objects | .sha256) |
			"\(.value.sha256)  parts/graph\($graph).\(.key).bin"' "$CORPUS/expected.json" |
			sha256sum --check --quiet
		rm -r parts
	done
}

@test "pack: a graph of every converted .tflite, from the file and from its blobs" {
	need_corpus
	for model in "$CORPUS"/neutron/*/*.tflite; do
		neutronctl unpack "$model" -o parts
		neutronctl pack "$model" --graph 0 -o direct.bin
		pack_parts parts/graph0 -o rebuilt.bin
		cmp direct.bin rebuilt.bin
		neutronctl unpack direct.bin --variant C -o again
		cmp parts/graph0.microcode.bin again/graph0.microcode.bin
		cmp parts/graph0.weights.bin again/graph0.weights.bin
	done
}

@test "pack: NXP's variant C payload is made again byte for byte" {
	need_corpus
	name=neutron/pte/cifarnet.imxrt700.447b3538.SKELETON.pte
	read -r offset size < <(jq -r --arg file "$name" \
		'.[$file].methods[0].delegates[0] | "\(.offset) \(.bytes)"' "$CORPUS/expected.json")
	bytes "$CORPUS/$name" "$offset" "$size" >theirs.bin

	run -0 neutronctl unpack "$CORPUS/$name" -o parts
	cmp theirs.bin parts/graph0.payload.bin
	read -ra options <<<"${lines[1]#*header:}"
	pack_parts parts/graph0 "${options[@]}" -o ours.bin
	cmp theirs.bin ours.bin
}

@test "pack: NXP's variant A payload becomes variant C" {
	need_corpus
	model=$CORPUS/neutron/pte/cifarnet.imxrt700.1b86b19d.pte
	run -0 neutronctl unpack "$model" -o parts --json
	holds '.graphs[0] | .payload == "graph0.payload.bin" and .input_formats == [1]'
	neutronctl pack "$model" -o new.bin
	[[ $(header parts/graph0.payload.bin 8) == '01 01 01 00 00 00 00 00' ]]
	[[ $(header new.bin 8) == '01 01 01 01 00 00 00 00' ]]
	cmp -i 16 parts/graph0.payload.bin new.bin
}

@test "pack: operators beside the graph need --graph" {
	need_corpus
	model=$(echo "$CORPUS"/neutron/imx95/yolov8n.*.tflite)
	refuses '--graph N is needed' neutronctl pack "$model" -o out.bin
	contains "$stderr" '36 operators: NeutronGraph, '
	refuses 'no graph 1' neutronctl pack "$model" --graph 1 -o out.bin
}

@test "pack: formats and maps" {
	neutronctl compile "$TOP/tests/models/pte/network.branches-split.pte" -o out.pte --intermediates-dir .
	model=tag0_neutron.et.tflite
	neutronctl pack "$model" -o out.bin --input-formats 1,0 --output-formats 0,1,1 \
		--input-map 2,0 --output-map 1,2,0 --input-arguments 3
	[[ $(header out.bin 14) == '02 03 03 01 00 00 01 01 02 00 01 02 00 01' ]]

	refuses 'has 2 inputs' neutronctl pack "$model" -o bad.bin --input-formats 1
	refuses 'map' neutronctl pack "$model" -o bad.bin --output-map 0,0,1
	refuses 'map' neutronctl pack "$model" -o bad.bin --input-map 0,2
	refuses 'choose one with --graph' neutronctl pack out.pte -o bad.bin
	misuses 'not a list' neutronctl pack "$model" -o bad.bin --input-formats 1,2
	misuses 'name either' neutronctl pack "$model" --weights out.bin -o bad.bin
}

@test "pack: what is not converted, or not whole" {
	refuses 'neutronctl compile' neutronctl pack "$DEMO_MODEL" -o out.bin
	refuses 'neutronctl compile' neutronctl unpack "$DEMO_MODEL" -o parts
	neutronctl unpack "$(compiled "$DEMO_MODEL")" -o parts
	truncate -s 100 parts/graph0.weights.bin
	refuses 'bytes of weights, but there are 100' pack_parts parts/graph0 -o out.bin
	truncate -s 100 parts/graph0.microcode.bin
	refuses 'microcode' pack_parts parts/graph0 -o out.bin
}
