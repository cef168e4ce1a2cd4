# SPDX-License-Identifier: MIT
# neutronctl compare on recordings as owners send them. guest/record.bats makes real ones.
# shellcheck disable=SC2154

load helpers

# words NUMBER...: as little-endian hexadecimal.
words() {
	local number

	for number; do
		printf '%02x' $((number & 255)) $((number >> 8 & 255)) $((number >> 16 & 255)) $((number >> 24))
	done
}

# job ENTRY...: a job of the demo model, whose weights lie at 0x20000.
job() {
	jq -nc --argjson bytes "$(stat -c %s "$model")" --arg array "$(words "$@" 0 0 0 0)" \
		--arg struct "$(words 0 0x1000 $# 0 0x1ff00 1 0 4 0x2000 0x1000 0x3000 0x1000 0 0 0 0 0)" \
		'{neutron_record: 1, event: "job", pid: 1, base: 4294967296, buffer_bytes: 1048576,
		  $struct, $array, model_bytes: $bytes, graph: 0, microcode_at: 4096, weights_at: 131072}'
}

setup() {
	enter_scratch
	model=$(compiled "$DEMO_MODEL")
	job 0x2000 0x3000 0x20000 0x80000 0x5000 0 0 >recording
}

@test "compare: a recording gives one result, however it was saved" {
	run -0 neutronctl compare "$model" recording
	expected=$output
	mv recording clean
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' clean && printf '\r\n'; } >recording
	run -0 neutronctl compare "$model" recording
	[[ $output == "$expected" ]]
	{ cat clean && head -c 100 clean; } >recording
	run -0 neutronctl compare "$model" recording
	contains "$output" 'ends in the middle of a line'
}

@test "compare: the setting in force is what it compares with" {
	NEUTRON_TENSOR_ORDER=entry=8 run -1 --separate-stderr neutronctl compare "$model" recording --json
	holds '[.differences[].what] == ["entry_width"]'
	holds '.setting == "inputs,outputs,weights,scratch,profile,debug,kernels"'
	NEUTRON_TENSOR_ORDER=nonsense refuses 'invalid tensor order' neutronctl compare "$model" recording
}

@test "compare: it says when the array changed, or the kernel refused the job" {
	cp recording refused
	echo '{"neutron_record":1,"event":"submitted","pid":1,"result":-22}' >>refused
	run -0 neutronctl compare "$model" refused
	contains "$output" 'The kernel refused the recorded job of graph 0: Invalid argument'
	cat >>recording <<-END
		{"neutron_record":1,"event":"submitted","pid":1,"result":5}
		{"neutron_record":1,"event":"closed","pid":1,"fd":5,"array":"$(words 1 2 3 4 5 6 7)"}
	END
	run -0 neutronctl compare "$model" recording
	contains "$output" 'had changed when its job was closed'
}

@test "compare: a file that is of no use is refused with its cause" {
	: >empty
	refuses 'holds no inference' neutronctl compare "$model" empty
	refuses 'line 1 is not one that' neutronctl compare "$model" "$model"
	refuses 'another model' neutronctl compare "$(compiled "$FILES/pair.tflite")" recording
	refuses 'no Neutron graph' neutronctl compare "$DEMO_MODEL" recording
	jq -c '.graph = -1' recording >foreign
	refuses 'none of its jobs runs a graph of this model' neutronctl compare "$model" foreign
	misuses compare neutronctl compare "$model"
}
