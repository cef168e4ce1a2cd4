# SPDX-License-Identifier: MIT
# Computed shapes, signatures, and the verdict on a compiled model.
# shellcheck disable=SC2154,SC2016

load helpers

# tests/oracle/make_computed_shapes.py wrote it, and what LiteRT's reference kernels make of it.
MODEL=$TOP/tests/models/computed_shapes.tflite
EXPECTED=${MODEL%.tflite}.json

# gives_litert_results COMPILED SIGNATURE [OPTION...]
gives_litert_results() {
	local side hex count

	for side in inputs outputs; do
		count=10
		while read -r hex; do
			basenc -d --base16 <<<"$hex" >"$2.$side.$count"
			count=$((count + 1))
		done < <(jq -r ".$2.${side}[]" "$EXPECTED")
	done
	run -0 neutronctl run "$1" -d sim --method "$2" --json -i "$2".inputs.* \
		--expect "$2".outputs.* "${@:3}"
	holds '[.runs[0].outputs[].shape] == $expected[0][$name].shapes' \
		--slurpfile expected "$EXPECTED" --arg name "$2"
}

@test "shapes: a model that stores none gives LiteRT's shapes and bytes, in each signature" {
	run -0 neutronctl compile "$MODEL" -o model --json
	holds '.runs_whole and .unsupported == [] and .remedy == null and .folded_count == 8'
	holds '[.nodes[].method] | unique == ["detector", "operators"]'
	holds '[.nodes[].reason | values] | unique == [
		"Inputs and outputs must be int8 or uint8, each with one scale and zero point.",
		"Tensors must not be empty or larger than 1 GiB.",
		"The target does not have this operator."]'
	gives_litert_results model operators
	gives_litert_results model detector --tolerance 1e-6
}

@test "shapes: inspect lists the signatures, and a wrong name gets the right ones" {
	neutronctl compile "$MODEL" -o model
	run -0 neutronctl inspect model --json
	holds '[.methods[].signature] == ["operators", "detector"] and .graphs[-1].method == "detector"'
	run -0 neutronctl inspect model --method detector --json
	holds '[.inputs[].shape] == [[1, 12, 4], [1, 12, 3]]'
	run -0 neutronctl inspect model
	contains "$output" 'signature detector' 'The model runs whole'
	refuses "the model has 'operators', 'detector'" neutronctl bench model -d sim --method decode
	refuses "the model has 'operators', 'detector'" neutronctl compile "$MODEL" -o out --method x
}

@test "shapes: the drawing colours the operators that are left after folding" {
	local method

	for method in operators detector; do
		run -0 neutronctl compile "$MODEL" -o model --method "$method" --json
		jq -r '.nodes[] | select(.graph).operator' <<<"$output" >delegated
		neutronctl inspect "$MODEL" --dot --method "$method" >drawing
		grep -oP '#b7e1b0", label="\K\w+' drawing | diff delegated -
	done
}

@test "shapes: --method compiles one signature, and says that the other does not run" {
	run -0 neutronctl compile "$MODEL" -o model --method detector --json
	holds '(.graphs | length) == 1 and [.unsupported[].method] == ["operators"]'
	gives_litert_results model detector --tolerance 1e-6
}

@test "shapes: --input-shapes refuses what it cannot do" {
	refuses 'say with --method' neutronctl compile "$MODEL" -o model --input-shapes 3x12x4,
	refuses 'is fixed at 12' neutronctl compile "$MODEL" -o model --method detector \
		--input-shapes 1x13x4,
	refuses 'is for a .tflite' neutronctl compile "$FILES/int8.pte" -o model --input-shapes 1
}

@test "shapes: a batch of 3 gives the result of a batch of 1 three times" {
	local case=$CORPUS/cases/open-batch-reshape

	need_corpus
	neutronctl compile "$case/model.tflite" -o model --input-shapes 3x6x6x3
	cat "$case"/{in0,in0,in0}.bin >in.bin
	cat "$case"/{out0,out0,out0}.bin >out.bin
	neutronctl run model -d sim -i in.bin --expect out.bin
}

@test "verdict: every operator that the runner lacks is listed, with the way that works" {
	run -0 neutronctl compile "$TOP/tests/models/passengers.tflite" -o model
	contains "$output" 'does not run whole' Mystery VAR_HANDLE BUCKETIZE STABLEHLO_PAD DENSIFY \
		CALL_ONCE "try the method 'signature 0'" 'Run it in LiteRT, with libneutron_delegate.so'
	run -0 neutronctl inspect model --json
	holds '.runs_whole == false and ([.unsupported[] | select(.step)] | length) == 6'
	run -0 neutronctl inspect "$TOP/tests/models/passengers.tflite" --json
	holds '.runs_whole == null and .remedy == null'
}
