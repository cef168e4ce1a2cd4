# SPDX-License-Identifier: MIT
# The compile verb's reports and flags, and whole .pte programs.
# shellcheck disable=SC2154,SC2016

load helpers

PTE=$TOP/tests/models/pte

@test "compile: a .pte runs, with its quantise and dequantise on the host or in the delegate" {
	head -c 1920 "$PTE/operator.convolution.io" >in.bin
	tail -c +1921 "$PTE/operator.convolution.io" >expected.bin
	neutronctl compile "$PTE/operator.convolution.pte" -o plain.pte
	neutronctl compile "$PTE/operator.convolution.pte" -o fused.pte --fuse-quantization

	# The output's scale is 0.021.
	neutronctl run plain.pte -d sim -i in.bin -o plain --expect expected.bin --tolerance 0.025
	neutronctl run fused.pte -d sim -i in.bin -o fused
	cmp plain/out0.bin fused/out0.bin
	run -0 neutronctl inspect plain.pte --json
	holds '.container == "pte" and .target == "virt" and (.host_operators | length) == 2'
	run -0 neutronctl inspect fused.pte --json
	holds '.host_operators == [] and .graphs[0].inputs[0].bytes == 480'
}

@test "compile: a .pte's host kernels run" {
	head -c 480 "$PTE/network.host_kernels.io" >in.bin
	tail -c +481 "$PTE/network.host_kernels.io" | split -d -b 588 - expected
	neutronctl run "$(compiled "$PTE/network.host_kernels.pte")" -d sim -i in.bin \
		--expect expected00 expected01 --tolerance 0.00001
}

@test "compile: run names the kernel or the backend that it lacks" {
	head -c 480 "$PTE/program.xnnpack.io" >in.bin
	refuses 'XnnpackBackend' neutronctl run "$(compiled "$PTE/program.xnnpack.pte")" -d sim -i in.bin
	refuses 'mutable buffer' neutronctl run "$(compiled "$PTE/program.state.pte")" -d sim -i in.bin
}

@test "compile: what is not delegated runs on the host" {
	head -c 480 "$PTE/network.channels_last-split.io" >in.bin
	tail -c +481 "$PTE/network.channels_last-split.io" >expected.bin
	neutronctl compile "$PTE/network.channels_last-split.pte" -o out.pte \
		--operators-not-to-delegate sin,convolution_default_1
	run -0 neutronctl run out.pte -d sim -i in.bin --expect expected.bin --tolerance 0.01
	contains "$output" 'ran 1 Neutron graph'
}

@test "compile: the kernels around the delegates of NXP's programs can run" {
	need_corpus
	head -c 12288 /dev/zero >in.bin
	run -0 neutronctl run "$CORPUS/neutron/pte/cifarnet.imxrt700.1b86b19d.pte" -d sim -i in.bin --dry-run
	truncate -s 3072 in.bin
	run -0 neutronctl run "$CORPUS"/neutron/pte/*SKELETON.pte -d sim -i in.bin --dry-run
}

@test "compile: the report gives each node's graph or its reason" {
	run -0 neutronctl compile "$PTE/network.branches-split.pte" -o out.pte
	contains "${lines[0]}" 'in 2 Neutron graphs'
	contains "$output" 'graph 1: ' 'On the host, in forward:' \
		'aten_sin_default: The target has it only as part of a function of one quantised tensor.'
	[[ $output != *aten_relu_default* ]]
	run -0 neutronctl compile "$PTE/network.branches-split.pte" -o out.pte -v
	contains "$output" 'aten_relu_default: graph 0' 'aten_cat_default: graph 1'

	run -0 neutronctl compile "$PTE/network.branches-split.pte" -o out.pte --json
	holds '.target == "virt" and .output == "out.pte" and [.graphs[].output_count] == [3, 2]'
	holds '.nodes | all(.method == "forward" and (.graph == null) != (.reason == null))'
	holds '([.graphs[].node_count] | add) == ([.nodes[] | select(.graph)] | length)'
	holds '.nodes[] | select(.name == "aten_sin_default") | .operator == "aten::sin.out"'
}

@test "compile: an operator not to delegate that matches nothing is warned of" {
	run -0 --separate-stderr neutronctl compile "$PTE/network.branches-split.pte" -o out.pte \
		--operators-not-to-delegate aten::addmm,convolutoin
	contains "$stderr" '"convolutoin" is among the operators not to delegate'
	[[ $stderr != *addmm* ]]
}

@test "compile: the report of a .tflite" {
	run -0 neutronctl compile "$DEMO_MODEL" -o out.tflite --json
	holds '(.graphs | length) == 1 and .graphs[0].weights_bytes > 1000'
	holds '.nodes | any(.operator == "CONV_2D" and .graph == 0 and .method == null)'
	run -1 neutronctl compile "$DEMO_MODEL" -o out.tflite --min-num-ops-per-graph 100 -v
	contains "$output" 'CONV_2D: Its graph would have fewer than 100 operators.'
}

@test "compile: with the model on the standard output, the report is not" {
	neutronctl compile "$PTE/operator.abs.pte" -o - >piped.pte 2>report
	cmp piped.pte "$(compiled "$PTE/operator.abs.pte")"
	contains "$(<report)" '1 Neutron graph'
}

@test "compile: a dry run partitions for NXP's targets without a converter" {
	run -0 neutronctl compile "$PTE/network.branches-split.pte" --target imx95 --dry-run --json
	holds '.output == null and [.graphs[].microcode_bytes] == [null, null]'
	[[ ! $(ls) ]]
	refuses '--converter' neutronctl compile "$PTE/network.branches-split.pte" --target imx95 -o out.pte
}

@test "compile: a no-op partition needs its flag" {
	refuses 'would change nothing' neutronctl compile "$PTE/operator.view_copy.pte" -o out.pte
	run -1 --separate-stderr neutronctl compile "$PTE/operator.view_copy.pte" -o out.pte --json
	holds '.output == null and .graphs == [] and (.nodes | all(.reason))'
	neutronctl compile "$PTE/operator.view_copy.pte" -o out.pte --allow-no-op-partitions
}

@test "compile: the intermediate files show who converts formats" {
	model=$PTE/operator.convolution-aligned.pte
	neutronctl compile "$model" -o npu.pte --intermediates-dir npu
	neutronctl compile "$model" -o host.pte --intermediates-dir host \
		--use-neutron-for-format-conversion False
	run -0 neutronctl inspect npu/tag0_pure.et.tflite --json
	holds '.host_operators == ["TRANSPOSE", "CONV_2D", "TRANSPOSE"]'
	run -0 neutronctl inspect host/tag0_pure.et.tflite --json
	holds '.host_operators == ["CONV_2D"]'

	neutronctl pack host/tag0_neutron.et.tflite --input-formats 1 --output-formats 1 -o payload.bin
	neutronctl unpack host.pte -o parts
	cmp payload.bin parts/graph0.payload.bin
}

@test "compile: the kernel selection is written for each partition" {
	neutronctl compile "$PTE/network.branches-split.pte" -o out.pte --dump-kernel-selection-code
	grep -q ADD out_kernel_selection_tag0.c
	run -1 grep -q FULLY_CONNECTED out_kernel_selection_tag0.c
	grep -q FULLY_CONNECTED out_kernel_selection_tag1.c
}

@test "compile: a program that cannot be taken is refused with the cause" {
	refuses 'float model' neutronctl compile "$PTE/refused.float.pte" -o out.pte
	refuses 'dynamic shapes' neutronctl compile "$PTE/refused.dynamic.pte" -o out.pte
	refuses 'control flow' neutronctl compile "$PTE/refused.control_flow.pte" -o out.pte
	refuses 'separate file' neutronctl compile "$PTE/refused.external.pte" -o out.pte
	refuses 'already converted' neutronctl compile "$(compiled "$PTE/operator.abs.pte")" -o out.pte
	refuses 'no method "other"' neutronctl compile "$PTE/operator.abs.pte" -o out.pte --method other
}

@test "compile: real programs that are not ours to compile" {
	need_corpus
	refuses 'float model' neutronctl compile "$CORPUS/plain/add.pte" -o out.pte
	refuses 'float model' neutronctl compile "$CORPUS/plain/linear_no_constant_segment.pte" -o out.pte
	refuses 'Qualcomm' neutronctl compile "$CORPUS/plain/stories260k_qnn.pte" -o out.pte
	refuses 'cortex_m::' neutronctl compile "$CORPUS/plain/keyword_spotting.pte" -o out.pte
	for model in "$CORPUS"/neutron/pte/*.pte; do
		refuses 'already converted' neutronctl compile "$model" -o out.pte
	done
}

@test "compile: wrong options" {
	model=$PTE/operator.abs.pte
	refuses 'imxrt700' neutronctl compile "$model" -o out.pte --target imx96
	refuses 'the only one is tflite' neutronctl compile "$model" -o out.pte --output-format onnx
	refuses '--converter' neutronctl compile "$model" -o out.pte --compile-flags --fast
	refuses 'for a .tflite' neutronctl compile "$model" -o out.pte --min-num-ops-per-graph 2
	refuses '--converter is for a .pte' neutronctl compile "$DEMO_MODEL" -o out --converter true
	misuses 'True or False' neutronctl compile "$model" -o out --use-neutron-for-format-conversion 1
	misuses 'name one model' neutronctl compile "$model" --input "$model" -o out.pte
	misuses 'name one model' neutronctl compile -o out.pte
	misuses 'name the output' neutronctl compile "$model"
}
