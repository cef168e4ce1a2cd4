# SPDX-License-Identifier: MIT
# The recorder watches a client of /dev/neutron0, and neutronctl compares what it saw.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../helpers
load daemon

setup() {
	enter_scratch
	model=$(compiled "$DEMO_MODEL")
	other=$BUILD/tests/selftests/other_library
}

teardown() {
	unplug
}

# record COMMAND...: into a new file, "recording".
record() {
	rm -f recording
	NEUTRON_RECORD=recording NEUTRON_RECORD_MODEL=$model \
		LD_PRELOAD=$BUILD/lib/libneutron-record.so "$@"
}

# differs_in JSON_LIST
differs_in() {
	run -1 --separate-stderr neutronctl compare "$model" recording --json
	holds '[.differences[].what] == $what' --argjson what "$1"
}

@test "record: the setting mends another order, entry width and count" {
	plug_in --vendor D --tensor-order scratch,outputs,weights,inputs,entry=8,count=+2
	run -0 record "$other" "$model" sowi 8 2
	[[ $output == $'status 2, error 0\nstatus 2, error 0' ]]

	run -1 neutronctl compare "$model" recording
	contains "$output" 'holds 2 jobs' 'lists scratch,outputs,weights,inputs; ours lists inputs,' \
		'has 8 bytes; ours has 4' 'counts 6 tensors; ours counts 7' \
		'export NEUTRON_TENSOR_ORDER=scratch,outputs,weights,inputs,entry=8,count=+2'
	differs_in '["order", "entry_width", "count"]'
	holds '.mendable and .notes == []'

	ours=(neutronctl run "$model" -d "$node" -i "$FILES/boot.png" -e "$FILES/boot.out0.bin")
	run -1 "${ours[@]}"
	NEUTRON_TENSOR_ORDER=$(neutronctl compare "$model" recording --json 2>/dev/null | jq -r .setting)
	export NEUTRON_TENSOR_ORDER
	run -0 neutronctl compare "$model" recording
	run -0 env model="$model" lib="$BUILD/lib" program="${ours[*]}" \
		sh -e "$TOP/Documentation/examples/record.sh"
	contains "$output" 'We would submit the same'
}

@test "record: NXP's yolov8n in the order of its microcode is the same as ours" {
	need_corpus
	model=$(echo "$CORPUS"/neutron/imx95/yolov8n.*.tflite)
	plug_in --vendor D --target imx95 --dry-run
	run -0 record "$other" "$model" iwoks 4 0
	[[ ${lines[0]} == 'status 2, error 0' ]]
	run -0 neutronctl compare "$model" recording --json
	holds '.same and .setting == null and .notes == []'

	record "$other" "$model" iowspdk 4 0
	differs_in '["order", "count"]'
	holds '.setting == "inputs,outputs,weights,scratch,profile,debug,kernels"'
	holds '.notes[0] | test("did not succeed")'
}

@test "record: what no setting mends is named as such" {
	plug_in --vendor D --fault error
	record "$other" "$model" iowspdk 8 0 addresses patch firmware limit matmul
	differs_in '["entry_width", "addresses", "base", "firmware_id", "weights"]'
	holds '(.mendable | not) and (.differences[2].remedy | test("limit_mb=510"))'
	holds '(.differences[4].text | test("changed 1 byte in")) and (.notes[-1] | test("1 matmul"))'
	record "$other" "$model" iowspdk 8 0 sizes
	differs_in '["entry_width", "entry_contents"]'
	record "$other" "$model" mmmmmmm 4 0
	differs_in '["array"]'
}

@test "record: an older kernel, and a model of two graphs" {
	model=$(compiled "$FILES/detour.tflite")
	plug_in --vendor B
	record "$other" "$model" iowspdk 4 0 old
	differs_in '["generation"]'
	holds '.graphs_compared == .graph_count and .graph_count > 1'
	holds '.differences[0].text | test("generation B")'
}

@test "record: a recording that cannot be written or used says why" {
	plug_in --vendor D
	client=(env "LD_PRELOAD=$BUILD/lib/libneutron-record.so" "$other" "$model" iowspdk 4 0)
	NEUTRON_RECORD=absent/file run -0 --separate-stderr "${client[@]}"
	[[ $stderr == 'neutron-record: the recording to absent/file stops here: No such file or directory' ]]
	NEUTRON_RECORD=bare "${client[@]}"
	refuses NEUTRON_RECORD_MODEL neutronctl compare "$model" bare
}
