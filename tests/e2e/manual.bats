# SPDX-License-Identifier: MIT
# The commands that a newcomer meets first, run as they are written.
# shellcheck disable=SC2154

load helpers

readme_commands() {
	awk '/^```/ { inside = $0 == "```sh"; next } inside' "$TOP/README.md"
}

getting_started_commands() {
	awk '/^[^ ]/ { inside = $0 == ".. code-block:: sh"; next } inside && sub(/^ +/, "")' \
		"$TOP/Documentation/getting-started.rst"
}

@test "manual: the commands of the README and of Getting started work" {
	[[ $BUILD == "$TOP/build" ]] || skip "they name the default build folder"
	cd "$TOP"
	# This test is part of `make check`. A command that both pages have is run once.
	commands=$({ readme_commands && getting_started_commands; } | grep -vx 'make check' | awk '!seen[$0]++')

	run -0 env MAKEFLAGS= bash -ec "$commands"
	contains "$output" 'accuracy: 92%' 'own count: 200' 'Ankle boot' p99
}

@test "manual: the README's links lead to files" {
	links=$(grep -oP '\]\(\K[^)]+' "$TOP/README.md")

	[[ $links ]]
	for link in $links; do
		[[ -e $TOP/$link ]] || fail "no $link"
	done
}
