# The C guide and the README's C section, run as they are written, and what the examples refuse.
# shellcheck disable=SC2154

load helpers

# built PATH LIBRARY...: an example, as a program in the test's directory.
built() {
	cc -o example "$TOP/Documentation/examples/$1" -I"$TOP/lib/include" -L"$BUILD/lib" \
		-Wl,-rpath,"$BUILD/lib" "${@:2}"
	export NEUTRON_DEVICE=sim
}

@test "examples: the C guide and the README's C section work as written" {
	[[ $BUILD == "$TOP/build" ]] || skip "they name the default build folder"
	cd "$TOP"
	rm -f build/scores.bin
	for commands in "$(tests/support/code-blocks Documentation/running.rst sh)" \
		"$(tests/support/code-blocks README.md sh C)"; do
		run -0 env MAKEFLAGS= bash -ec "$commands"
		contains "$output" 'class 9, score'
	done
	cat "$FILES"/boot.out0.bin{,} | cmp - build/scores.bin
}

@test "examples: stream runs every graph and host operator, and notices a cut stream" {
	built runner/stream.c -lneutron-runner
	model=$(compiled "$FILES/detour.tflite")

	cat "$FILES"/detour.in{0,1,0,1,0,1}.bin | ./example "$model" >outputs
	cat "$FILES"/detour.out{0,1,0,1,0,1}.bin | cmp - outputs
	run -1 ./example "$model" <"$FILES/detour.in0.bin"
	contains "$output" 'the stream ends after 0 of input 1'
}

@test "examples: those that run one graph refuse a model that has more" {
	for example in run.c pipeline.c dmabuf.c; do
		built "$example" -lneutron
		run -1 ./example "$(compiled "$FILES/detour.tflite")" </dev/null
		contains "$output" 'runs one graph and nothing else' libneutron-runner
		run -1 ./example "$(compiled "$FILES/pair.tflite")" </dev/null
		contains "$output" 'one input and one output'
	done
}
