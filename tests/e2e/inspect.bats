# SPDX-License-Identifier: MIT
# neutronctl inspect, and its drawings.
# shellcheck disable=SC2016,SC2154

load helpers

@test "inspect: a compiled model has the fixed keys" {
	run -0 neutronctl inspect "$(compiled "$FILES/cosine.tflite")" --json
	holds '.container == "tflite" and .target == "virt" and .converted and .host_operators == ["COS"]'
	holds '[.graphs[].position] == [0, 2] and .memory_bytes == 2097152'
	holds '.graphs | all(.microcode_bytes > 80 and .weights_bytes >= 0 and .scratch_bytes >= 0)'
	holds '.graphs[0] | [.inputs[], .outputs[] | [.bytes, .shape, .channels_last]] ==
		[[240, [1, 4, 5, 3], false], [240, [1, 4, 5, 3], false]]'
}

@test "inspect: the text says what stays on the host, and how to convert" {
	run -0 neutronctl inspect "$(compiled "$FILES/cosine.tflite")"
	contains "$output" 'target     virt' '2 graphs' $'1 operator on the host:\n     1  COS'
	run -0 neutronctl inspect "$DEMO_MODEL"
	contains "$output" 'neutronctl compile' 'uint8 1x28x28x1, 784 B' '2  CONV_2D'
}

@test "inspect: NXP's .tflite files agree with the corpus's description" {
	need_corpus
	for file in "$CORPUS"/neutron/*/*.tflite; do
		run -0 neutronctl inspect "$file" --json
		holds 'def sizes: map([.bytes, .shape]);
			$all[0][$name] as $want | .target == $want.converter.target and
			.converter_version == $want.converter.version and
			.host_operators == $want.subgraphs[0].operators - ["NeutronGraph"] and
			[.graphs[] | [.microcode_bytes, .weights_bytes, .scratch_bytes,
				(.inputs, .outputs | sizes)]] ==
			[$want.neutron_nodes[] | [.microcode.bytes, .weights.bytes, .scratch.bytes,
				(.inputs, .outputs | sizes)]]' \
			--slurpfile all "$CORPUS/expected.json" --arg name "${file#"$CORPUS/"}"
	done
}

@test "inspect: NXP's .pte wants its input channels-last" {
	need_corpus
	run -0 neutronctl inspect "$CORPUS/neutron/pte/cifarnet.imxrt700.1b86b19d.pte" --json
	holds '.container == "pte" and .target == "imxrt700" and .graphs[0].payload_variant == "A"'
	holds '.graphs[0] | .inputs[0].channels_last and (.outputs[0].channels_last | not)'
}

@test "inspect: a .pte's 8-bit interface has the scales that its constant methods state" {
	need_corpus
	file=neutron/pte/cifarnet.imxrt700.447b3538.SKELETON.pte
	run -0 neutronctl inspect "$CORPUS/$file" --json
	holds '($all[0][$name].methods | map({ (.name): .outputs[0].value }) | add) as $want |
		def states($side): (.scale / $want[$side + "_scale"] - 1 | fabs) < 1e-6 and
			.zero_point == $want[$side + "_zp"];
		([.inputs[0], .graphs[0].inputs[0]] | all(states("input0"))) and
		(.outputs[0] | states("output0")) and .graphs[0].outputs[0].scale == null' \
		--slurpfile all "$CORPUS/expected.json" --arg name "$file"
	run -0 neutronctl inspect "$CORPUS/$file"
	contains "$output" 'int8 1x3x32x32 in dim order 0,2,3,1' 'method input0_zp: a constant'
}

# A drawing, as Graphviz understands it.
drawn() {
	neutronctl inspect "$1" --dot | dot -Tjson
}

@test "inspect: --dot draws graphs and host operators along the data flow" {
	run -0 drawn "$(compiled "$FILES/cosine.tflite")"
	holds '(.objects | map(.label | split("\\n")[0])) as $names | [.edges[] | $names[.tail, .head]] ==
		["input 0", "Neutron graph 0", "Neutron graph 0", "COS", "COS", "Neutron graph 1",
		 "Neutron graph 1", "output 0"]'
}

@test "inspect: --dot shows how an unconverted model would be partitioned" {
	run -0 drawn "$FILES/cosine.tflite"
	holds '.objects as $all | [$all[] | select(.nodes) | [$all[.nodes[]].label]] ==
		[["QUANTIZE", "MUL", "DEQUANTIZE"], ["QUANTIZE", "SUB", "ABS", "DEQUANTIZE"]]'
}

@test "inspect: names from a model stay text in JSON, DOT and the terminal" {
	# Both names have 23 bytes, so the file stays valid.
	LC_ALL=C sed 's|serving_default_image:0|"];x[\\N\&lt;\x1b[2J\xff\xc2\x9b\n</a>|' "$DEMO_MODEL" >odd.tflite
	name='"];x[\N&lt;?[2J????</a>'

	run -0 neutronctl inspect odd.tflite --json
	holds '.inputs[0].name == $name' --arg name "$name"
	run -0 neutronctl inspect odd.tflite
	contains "$output" "$name"
	run -0 drawn odd.tflite
	holds '[.objects[] | select(.name == "input0")._ldraw_[].text // empty] == ["input 0", $name]' \
		--arg name "$name"
}
