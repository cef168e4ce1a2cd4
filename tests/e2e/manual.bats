# SPDX-License-Identifier: MIT
# The commands that a newcomer meets first, run as they are written. The tests of each adapter run
# its own part of the README.
# shellcheck disable=SC2154

load helpers

@test "manual: the commands of the README and of Getting started work" {
	[[ $BUILD == "$TOP/build" ]] || skip "they name the default build folder"
	cd "$TOP"
	commands=$(tests/support/code-blocks README.md sh neutron &&
		tests/support/code-blocks README.md sh 'Your own model' &&
		tests/support/code-blocks Documentation/getting-started.rst sh)
	# This test is part of `make check`. A command that both pages have is run once.
	commands=$(grep -vx 'make check' <<<"$commands" | awk '!seen[$0]++')

	run -0 env MAKEFLAGS= bash -ec "$commands"
	contains "$output" 'accuracy: 92%' 'own count: 200' 'Ankle boot' p99
}

@test "manual: the README's links lead to files and headings" {
	links=$(grep -oP '\]\(\K[^)]+' "$TOP/README.md")

	[[ $links ]]
	for link in $links; do
		if [[ $link == '#'* ]]; then
			grep -qix "#* $(tr - ' ' <<<"${link#\#}")" "$TOP/README.md" || fail "no heading $link"
		else
			[[ -e $TOP/$link ]] || fail "no $link"
		fi
	done
}
