# SPDX-License-Identifier: MIT
# neutronctl on device nodes, well or not. A test that breaks a device plugs in its own.
# shellcheck disable=SC2016,SC2154

load ../helpers
load daemon

setup() {
	enter_scratch
	model=$(compiled "$DEMO_MODEL")
	boot=(neutronctl run "$model" -i "$FILES/boot.png")
	client=''
}

teardown() {
	unplug
	[[ ! $client ]] || kill "$client" 2>/dev/null || true
}

attribute() {
	cat "/sys/class/accel/${node##*/}/device/$1"
}

@test "devices: the default is the first node, and the driver counts the jobs" {
	run -0 "${boot[@]}" --batch "-i$FILES/boot.in0.bin" --json -e "$FILES"/boot.out0.*
	holds '.device == "/dev/accel/accel0" and .driver_jobs == 2'
	neutronctl run "$(compiled "$FILES/pair.tflite")" -i "$FILES"/pair.in?.npy -e "$FILES"/pair.out?.bin
}

@test "devices: a .pte of two graphs, and a payload with permuted maps, give what sim gives" {
	neutronctl compile "$FILES/nchw.pte" -o npu.pte --use-neutron-for-format-conversion False \
		--operators-not-to-delegate sin
	neutronctl run npu.pte -d sim -i "$FILES/image.in0.npy" -o out
	run -0 neutronctl run npu.pte -i "$FILES/image.in0.npy" -e out/out0.bin
	contains "$output" 'the driver counted 2 finished jobs'

	neutronctl run "$(compiled "$FILES/pair.tflite")" -d sim --graph 0 -i "$FILES"/pair.in{0,1}.bin -o graph
	neutronctl pack "$(compiled "$FILES/pair.tflite")" --input-map 1,0 --output-map 1,0 -o payload
	neutronctl run payload -i "$FILES"/pair.in{1,0}.bin --expect graph/out{1,0}.bin
}

@test "devices: list shows each node with its own state" {
	plug_in --no-iommu
	"${boot[@]}" -d "$node" -e "$FILES/boot.out0.bin"
	run -0 neutronctl list --json
	holds '[.devices[] | [.node, .target, .isolated]] ==
		[["/dev/accel/accel0", "virt", true], [$node, "virt", false]]' --arg node "$node"
	holds '.devices[1] | .jobs_completed == 1 and .firmware_name == "neutron-virt.elf" and .error == null'
	run -0 neutronctl list
	[[ ${lines[2]} =~ ^$node\ +virt\ .*\ no\ +1\ +0\ +neutron-virt.elf$ ]]
}

@test "devices: without permission on the node, each verb says so" {
	plug_in
	chmod 000 "$node"
	refuses ermission as_nobody "${boot[@]}" -d "$node" -o out
	ends_with 1 'permission check failed' as_nobody neutronctl selftest -d "$node"
	contains "$output" 'usermod -aG render'
	run -0 as_nobody neutronctl list --json
	holds '.devices[1] | .target == "virt" and (.error | test("ermission"))'
}

@test "devices: selftest passes on a sound device" {
	run -0 neutronctl selftest --json
	holds '.passed and (.checks | length == 5 and all(.result == "passed"))'
}

@test "devices: selftest finds wrong answers, and firmware that is missing or does not boot" {
	for fault in corrupt-output 'no-output --fault-after 1'; do
		# shellcheck disable=SC2086
		plug_in --fault $fault
		ends_with 1 'are wrong' neutronctl selftest -d "$node"
		unplug
	done
	plug_in --boot-fault bad-handshake
	ends_with 1 'neutron-virt.elf does not boot' neutronctl selftest -d "$node"
	unplug
	plug_in --firmware absent.elf
	ends_with 1 'cannot load absent.elf' neutronctl selftest -d "$node"
	contains "$output" /lib/firmware
}

@test "devices: a timeout, a fault and a firmware error are told apart, and write nothing" {
	for case in 'hang:timed out' 'halt:fault' 'error --error-code 0x1ba:code 0x1ba'; do
		# shellcheck disable=SC2086
		plug_in --fault ${case%:*} --fault-count 1
		[[ $case == hang* ]] && timeout=200 || timeout=60000
		refuses "${case#*:}" "${boot[@]}" -d "$node" --timeout "$timeout" -o out
		"${boot[@]}" -d "$node" -e "$FILES/boot.out0.bin"
		unplug
	done
}

@test "devices: a virt model is refused by silicon, whose self-test needs the user's model" {
	plug_in --target imx95
	refuses imx95 "${boot[@]}" -d "$node" -o out
	contains "$stderr" virt
	run -0 neutronctl selftest -d "$node" --json
	holds '.checks[-1] | .result == "skipped" and (.remedy | test("--expect"))'
}

@test "devices: NXP's yolov8n goes through the driver as a dry run" {
	need_corpus
	plug_in --dry-run
	yolo=(neutronctl run "$CORPUS"/neutron/imx95/yolov8n.*.tflite -d "$node"
		-i "$CORPUS/golden/yolov8n.skigirl.in.bin")
	refuses imx95 "${yolo[@]}" -o out
	run -0 "${yolo[@]}" --dry-run
	contains "$output" 'no results' 'the driver counted 1 finished job'
	[[ $output != *output* ]]
}

@test "devices: bench sees the NPU's own time, and every run reaches the driver" {
	plug_in --job-time 20
	run -0 neutronctl bench "$model" -d "$node" --runs 5 --warmup 1 --time 1000 --in-flight 3 --json
	holds '.latency_us.npu.min >= 20000 and .throughput.per_second <= 50'
	holds '.driver_jobs == 12 and .throughput.npu_busy_percent > 0 and .throughput.npu_busy_percent <= 100'
	[[ $(attribute jobs_completed) == 12 ]]
}

has_finished_a_job() {
	(($(attribute jobs_completed)))
}

@test "devices: top shows a process's load and memory, on its own device only" {
	plug_in --job-time 20
	neutronctl bench "$model" -d "$node" --runs 1000000 --time 1000 3>&- &
	client=$!
	eventually has_finished_a_job

	run -0 neutronctl top --json --count 3
	((${#lines[@]} == 3))
	holds 'all(.devices[0].processes == [] and .devices[0].busy_percent == 0)' --slurp
	holds 'all(.devices[1].processes | map([.pid, .command, .memory_bytes]) ==
		[[$pid, "neutronctl", 1048576]])' --slurp --argjson pid $client
	holds 'any(.devices[1] | .busy_percent > 0 and .processes[0].busy_percent > 0)' --slurp
	run -0 neutronctl top -d "$node" --interval 0.1
	[[ ${lines[0]} == "$node (virt, "* && ${lines[3]} =~ ^\ *$client\ .*1\.0\ MiB.*neutronctl$ ]]

	unplug
	wait $client && fail "bench outlived its device"
	client=''
}

@test "devices: top gives a terminal back when q is pressed" {
	touch screen
	# shellcheck disable=SC2094
	{ eventually grep -q 'Press q' screen && printf q; } | script -qfec 'neutronctl top' /dev/null >screen
	contains "$(<screen)" $'\e[?1049h' '/dev/accel/accel0 (virt' $'\e[?1049l'
}
