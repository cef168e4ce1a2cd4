# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154
# What the end-to-end tests share, on the host and in the guest.

bats_require_minimum_version 1.5.0

TOP=$(realpath "${BASH_SOURCE[0]%/*}/../..")
BUILD=${BUILD:-$TOP/build}
FILES=$TOP/tests/e2e/files
DEMO_MODEL=$TOP/tools/demo/fashion.tflite
DEMO_LABELS=$TOP/tools/demo/labels.txt
CORPUS=${CORPUS-}
PATH=$BUILD/bin:$PATH
unset NEUTRON_DEVICE

# Each test starts in an empty directory.
enter_scratch() {
	mkdir "$BATS_TEST_TMPDIR/scratch"
	cd "$BATS_TEST_TMPDIR/scratch" || return
}

setup() {
	enter_scratch
}

fail() {
	echo "$*" >&2
	return 1
}

need_corpus() {
	[[ $CORPUS ]] || skip "CORPUS is not set"
}

# compiled MODEL: print the path of its virt form, which is made once a run and must not be changed.
compiled() {
	local result=$BATS_RUN_TMPDIR/virt-${1##*/}

	[[ -e $result ]] || neutronctl compile "$1" -o "$result" >/dev/null || return
	echo "$result"
}

# contains TEXT PART...
contains() {
	local text=$1 part

	for part in "${@:2}"; do
		[[ $text == *"$part"* ]] || fail "\"$part\" is not in: $text" || return
	done
}

# holds JQ_CONDITION [JQ_OPTION...]: of the JSON in $output.
holds() {
	[[ $output && $(jq "${@:2}" "$1" <<<"$output") == true ]] || fail "false: $1"
}

# ends_with STATUS CAUSE COMMAND...: with one line that names the cause, and no file made or changed.
ends_with() {
	local before

	before=$(find . -type d -print -o -printf '%p %s %T@\n')
	run "-$1" --separate-stderr "${@:3}"
	((${#stderr_lines[@]} == 1)) || fail "not one line: $stderr" || return
	contains "$stderr" 'neutronctl: ' "$2" || return
	[[ $(find . -type d -print -o -printf '%p %s %T@\n') == "$before" ]] ||
		fail "files changed: $(ls -lAR)"
}

# refuses CAUSE COMMAND...: bad input, with no results printed.
refuses() {
	ends_with 1 "$@" || return
	[[ ! $output ]] || fail "it printed: $output"
}

# misuses CAUSE COMMAND...: wrong usage.
misuses() {
	ends_with 2 "$@"
}

# as_nobody COMMAND...: root may read and write anything, so tests of permissions give that up.
as_nobody() {
	if ((EUID)); then
		"$@"
	else
		setpriv --bounding-set=-all --inh-caps=-all "$@"
	fi
}

# gives_golden_bytes DEVICE MODEL...: every case of these models of the corpus.
gives_golden_bytes() {
	local device=$1 name model input expected cases

	need_corpus
	for name in "${@:2}"; do
		model=$(compiled "$CORPUS/plain/$name.tflite")
		cases=("$CORPUS/golden/$name".*.in.bin)
		for input in "${cases[@]}"; do
			rm -rf out
			neutronctl run "$model" -d "$device" -i "$input" -o out
			for expected in "${input%in.bin}"out*.bin; do
				cmp "$expected" "out/${expected#"${input%in.bin}"}"
			done
		done
	done
}
