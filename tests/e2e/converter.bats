# SPDX-License-Identifier: MIT
# compile --converter, with our own converter and with scripts that stand in for others.
# shellcheck disable=SC2154,SC2016

load helpers

MODEL=$TOP/tests/models/pte/network.branches-split.pte

setup() {
	enter_scratch
	export TMPDIR=$BATS_TEST_TMPDIR/tmp NOTES=$BATS_TEST_TMPDIR/notes
	CONVERTER="$BATS_TEST_TMPDIR/a converter"
	mkdir "$TMPDIR"
}

teardown() {
	[[ ! $(ls -A "$TMPDIR") ]] || fail "left behind: $(ls -R "$TMPDIR")"
}

# converter LINE...: its input is $2 and its output $4.
converter() {
	printf '%s\n' '#!/bin/bash' "$@" >"$CONVERTER"
	chmod +x "$CONVERTER"
}

compile() {
	neutronctl compile "$MODEL" -o out.pte --converter "$CONVERTER" "$@"
}

# has_ended PID: a killed process takes a moment to go, and an orphan may stay a zombie.
has_ended() {
	for _ in {1..600}; do
		grep -qs '^State:.[^Z]' "/proc/$1/status" || return 0
		sleep 0.1
	done
	fail "process $1 still runs"
}

@test "converter: our own as the command gives the same file" {
	neutronctl compile "$MODEL" -o inside.pte --dump-kernel-selection-code
	for CONVERTER in neutronctl 'neutronctl compile'; do
		compile --dump-kernel-selection-code
		cmp inside.pte out.pte
		cmp inside_kernel_selection_tag1.c out_kernel_selection_tag1.c
		rm out*
	done
}

@test "converter: it is called as NXP's is, and no shell sees the flags" {
	converter 'printf "%s\n" "$@" >"$NOTES"' 'exec neutronctl "${@:1:8}"'
	compile --fetch-constants-to-sram --compile-flags '--fast $(touch${IFS}run);  *'
	mapfile -t words <"$NOTES"
	[[ ${words[0]} == --input && ${words[1]} == "$TMPDIR"/*.tflite && ${words[2]} == --output ]]
	[[ ${words[*]:4} == '--target virt --min-num-ops-per-graph 1 --fetch-constants-to-sram --fast $(touch${IFS}run); *' ]]
	[[ $(ls) == out.pte ]]
	grep -qaF -- '--fast $(touch${IFS}run);  *' out.pte
}

@test "converter: another target's microcode goes into the program" {
	converter 'neutronctl --input "$2" --output "$4" &&' \
		'LC_ALL=C sed -zi "s/Target: virt\n/Target: imx95/; s/nMCdvirt/nMCd0001/" "$4"'
	compile --target imx95
	run -0 neutronctl inspect out.pte --json
	holds '.target == "imx95" and [.graphs[].build_hash] == ["0x31303030", "0x31303030"]'
	rm out.pte
	refuses 'microcode for imx95 instead of imxrt700' compile --target imxrt700
	converter 'neutronctl --input "$2" --output "$4"'
	refuses 'microcode for virt instead of imx95' compile --target imx95
}

@test "converter: one that fails" {
	converter 'seq 100000' 'echo "no licence found" >&2' 'mkdir "$4.logs"' 'exit 3'
	refuses 'partition tag0: the converter' compile
	contains "$stderr" 'status 3: no licence found'
	converter 'kill -SEGV $$'
	refuses 'ended by signal 11' compile
	CONVERTER=no-such-converter
	refuses 'cannot run the converter no-such-converter: No such file' compile
}

@test "converter: a command or a temporary directory that cannot work" {
	converter 'exit 0'
	refuses 'more than 256 words' compile --compile-flags "$(seq -s ' ' 300)"
	refuses 'its own flag for profiling' compile --profile
	TMPDIR=$PWD/absent refuses "cannot make a directory in $PWD/absent" compile
	CONVERTER=' '
	refuses 'command is empty' compile
}

@test "converter: the partition that it failed on is kept on request" {
	converter 'exit 1'
	run -1 compile --intermediates-dir kept
	[[ $(echo * kept/*) == 'kept kept/tag0_pure.et.tflite' ]]
}

@test "converter: one that hangs is stopped, with its children" {
	converter 'sleep 1000 &' 'echo $! >"$NOTES"' 'trap "" TERM' 'wait'
	refuses 'did not finish in 3 s' compile --converter-timeout 3
	[[ ! -s $NOTES ]] || has_ended "$(<"$NOTES")"
}

@test "converter: a signal to neutronctl stops it too" {
	converter 'echo $$ >"$NOTES"' 'kill -TERM $PPID' 'exec sleep 1000'
	run -143 compile
	has_ended "$(<"$NOTES")"
	[[ ! $(ls) ]]
}

@test "converter: one that returns several operators, or something else" {
	converter 'cp "$2" "$4"'
	refuses 'must be one NeutronGraph, but has' compile
	contains "$stderr" CONV_2D ADD
	converter 'true'
	refuses 'wrote no output file' compile
	converter 'echo text >"$4"'
	refuses "the converter's output" compile
	converter 'mkfifo "$4"'
	refuses 'not a file' compile
	converter 'ln -s "$4" "$4"'
	refuses 'Too many levels of symbolic links' compile
	converter "neutronctl compile '$DEMO_MODEL' -o \"\$4\""
	refuses 'turned 2 inputs and 3 outputs into 1 and 1' compile
	converter 'exec neutronctl "${@:1:8}"'
	refuses 'wrote no *_kernel_selection.c' compile --dump-kernel-selection-code
}

@test "converter: one that changes a tensor's size" {
	MODEL=$TOP/tests/models/pte/operator.abs.pte
	converter "neutronctl compile '$DEMO_MODEL' -o \"\$4\""
	refuses 'bytes to 784' compile
}

@test "converter: an empty TMPDIR means /tmp" {
	converter 'echo "$2" >"$NOTES"' 'exec neutronctl "$@"'
	TMPDIR='' compile
	input=$(<"$NOTES")
	[[ $input == /tmp/neutron-*/partition.tflite && ! -e ${input%/*} ]]
}

@test "converter: a real result with operators beside the graph" {
	need_corpus
	converter "cp '$CORPUS'/neutron/imxrt700/cifarnet.*.tflite \"\$4\""
	refuses '3 operators: NeutronGraph, SOFTMAX, DEQUANTIZE' compile --target imxrt700
}
