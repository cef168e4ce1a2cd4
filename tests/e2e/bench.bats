# SPDX-License-Identifier: MIT
# neutronctl bench and selftest, as far as they go without a driver.
# shellcheck disable=SC2154

load helpers

@test "bench: every phase is reported, and the stages add up" {
	run -0 --separate-stderr neutronctl bench "$(compiled "$DEMO_MODEL")" -d sim --runs 20 \
		--time 1000 --in-flight 3 --json
	[[ ! $stderr ]]
	holds '.runs == 20 and .warmup_runs == 3 and .random_inputs and .dry_run == false'
	holds '.load_us > .parse_us and .parse_us > 0 and .first_run_us > 0'
	holds '.latency_us | keys_unsorted == ["input", "submit", "wait", "npu", "output", "host", "total"]'
	holds '.latency_us | all(.min <= .p50 and .p50 <= .p99 and .p99 == .max) and .npu.min > 0'
	holds '.latency_us | (del(.total) | map(.mean) | add) / .total.mean | . > 0.999 and . < 1.001'
	holds '.throughput | .in_flight == 3 and .runs == 20 and .per_second > 0'
}

@test "bench: time bounds a phase, and the text warns that the NPU is virtual" {
	run -0 neutronctl bench "$(compiled "$DEMO_MODEL")" -d sim -i "$FILES/boot.png" -n 1000000 -t 0.05
	contains "$output" 'with the given inputs' p50 p99 'runs/s with 2 in flight' 'nothing about silicon'
	[[ $output != *'1000000 runs'* ]]
}

@test "bench: a terminal gets progress, which is then erased" {
	script -qec "neutronctl bench '$(compiled "$DEMO_MODEL")' -d sim -n 5" /dev/null </dev/null >screen
	contains "$(<screen)" $'\rlatency: ' $'\rthroughput: ' $'\r\e[Kmodel '
}

@test "selftest: sim passes, and says what it skipped" {
	run -0 neutronctl selftest -d sim --json
	holds '.passed and (.checks | map({ (.name): .result }) | add) == { module: "skipped",
		device: "passed", permission: "skipped", firmware: "skipped", known_answer: "passed" }'
}

@test "selftest: the user's model must give the user's answer" {
	own=(neutronctl selftest -d sim "$(compiled "$DEMO_MODEL")" -i "$FILES/boot.png" --expect)
	"${own[@]}" "$FILES/boot.out0.npy"
	head -c 10 /dev/zero >wrong.bin
	ends_with 1 '10 of the 10 values of output 0 are wrong' "${own[@]}" wrong.bin
	contains "$output" FAILED 'to mend it'
}

@test "selftest and list: without a driver they say what to do" {
	[[ ! -e /sys/module/neutron ]] || skip "this machine has the driver"
	ends_with 1 'driver is not loaded' neutronctl selftest
	contains "$output" 'modprobe neutron'
	run -0 neutronctl list
	contains "$output" 'no Neutron device' sim
	run -0 neutronctl list --json
	holds '.devices == []'
}
