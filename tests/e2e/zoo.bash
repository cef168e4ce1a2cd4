# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# The published models of $CORPUS/zoo, on the host and in the guest.

# matches_zoo DEVICE MODEL...: each compiles, is said to run whole, and gives LiteRT's outputs.
matches_zoo() {
	local name

	need_corpus
	for name in "${@:2}"; do
		mkdir "$name"
		run -0 neutronctl compile "$CORPUS/zoo/$name.tflite" -o "$name/model" --json
		holds '.runs_whole'
		python3 -B "$TOP/tests/e2e/zoo.py" inputs "$name" "$name"
		neutronctl run "$name/model" -d "$1" -i "$name"/in*.bin -o "$name"
		python3 -B "$TOP/tests/e2e/zoo.py" compare "$name" "$name"
	done
}
