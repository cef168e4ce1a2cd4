# SPDX-License-Identifier: MIT
# The command line itself: help, wrong usage, completion, and the manual's page.
# shellcheck disable=SC2154

load helpers

verbs() {
	neutronctl --help | sed -n 's/^  \([a-z]*\) .*/\1/p'
}

@test "usage: every verb has help that fits a terminal" {
	contains "$(verbs)" list inspect compile run bench top selftest
	for verb in $(verbs); do
		run -0 neutronctl "$verb" --help
		contains "${lines[0]}" "Usage: neutronctl $verb "
		[[ $output == "$(neutronctl help "$verb")" ]]
		(($(tail -n +2 <<<"$output" | wc -L) <= 80))
	done
	[[ $(neutronctl --version) =~ ^neutronctl\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "usage: the manual describes every verb and option" {
	for verb in $(verbs); do
		grep -qx "$verb" "$TOP/Documentation/neutronctl.rst" || fail "no section for $verb"
		for option in $(neutronctl "$verb" --help | grep -Eo '^  (-., |    )--[a-z_0-9-]+' | cut -c7-); do
			grep -qwe "$option" "$TOP"/Documentation/neutronctl* || fail "$verb $option is missing"
		done
	done
}

@test "usage: the examples of the manual's page work" {
	cp "$DEMO_MODEL" model.tflite
	cp "$DEMO_LABELS" labels.txt
	cp "$FILES/boot.large.jpg" photo.jpg
	cp "$FILES/boot.in0.npy" input.npy
	cp "$FILES/boot.out0.npy" expected.npy
	run -0 env NEUTRON_DEVICE=sim bash -eo pipefail -c \
		"$("$TOP/tests/support/code-blocks" "$TOP/Documentation/neutronctl.rst" sh)"
	contains "$output" 'Ankle boot' known_answer 'photo.jpg 9'
	grep -q '<svg' model.svg
}

@test "usage: mistakes give one line and status 2" {
	misuses 'no verb' neutronctl
	misuses "unknown verb 'walk'" neutronctl walk
	misuses 'unknown option --fast' neutronctl run model --fast
	misuses 'unknown option -z' neutronctl run model -z
	misuses '-d needs a value' neutronctl run model -d
	misuses '--json takes no value' neutronctl list --json=yes
	misuses 'usage: neutronctl run MODEL' neutronctl run
	misuses "unexpected argument 'b'" neutronctl inspect a b
	misuses 'one of --json and --dot' neutronctl inspect model --json --dot
	misuses '--top takes a whole number' neutronctl run model --top 0
	misuses '--runs takes a whole number' neutronctl bench model --runs 2.5
	misuses '--tolerance takes a number' neutronctl run model -e a --tolerance nan
	misuses '--mean takes one number, or three' neutronctl run model --mean 1,2
	misuses '--mean takes one number, or three' neutronctl run model --mean 1,2,3,4
	misuses '--std cannot be 0' neutronctl run model --std 1,0,1
	misuses '--resize takes' neutronctl run model --resize squash
	misuses '--variant takes' neutronctl inspect model --variant D
	misuses '--npy needs -o' neutronctl run model --npy
	misuses 'a dry run has no results' neutronctl run model --dry-run -o out
	misuses 'go together' neutronctl selftest model
}

@test "usage: the model may stand before or after the inputs" {
	model=$(compiled "$FILES/pair.tflite")
	expect=(--expect "$FILES"/pair.out?.bin -d sim)
	neutronctl run "$model" -i "$FILES"/pair.in?.bin "${expect[@]}"
	neutronctl run "${expect[@]}" -i "$FILES"/pair.in?.bin "$model"
	neutronctl run "${expect[@]}" -i "$FILES/pair.in0.bin" --input="$FILES/pair.in1.bin" -- "$model"
}

@test "usage: a report that cannot be written is a failure" {
	refuses 'No space left' bash -c 'neutronctl list --json >/dev/full'
}

completions() {
	COMP_WORDS=(neutronctl "$@") COMP_CWORD=$#
	_neutronctl neutronctl
	echo "${COMPREPLY[*]}"
}

@test "usage: bash completes verbs, options and their values" {
	# shellcheck source=tools/neutronctl/neutronctl.bash
	. "$TOP/tools/neutronctl/neutronctl.bash"
	[[ $(completions in) == inspect ]]
	[[ $(completions run model --t) == '--top --tolerance --timeout --threshold --target' ]]
	[[ $(completions run -d s) == sim ]]
	[[ $(completions run --resize = c) == crop ]]
	[[ $(completions run -i '') == '' ]]
}
