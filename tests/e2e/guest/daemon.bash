# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# For a test that plugs in a virtual NPU of its own, one at a time.

# plug_in OPTION...: sets $node.
plug_in() {
	node=$(neutron-virtd --background --pid-file "$BATS_TEST_TMPDIR/virtd.pid" "$@" \
		2>"$BATS_TEST_TMPDIR/virtd.log" 3>&-)
}

# eventually COMMAND...
eventually() {
	local tries=600

	until "$@"; do
		((--tries)) || fail "it never came true: $*" || return
		sleep 0.2
	done
}

unplug() {
	local file=$BATS_TEST_TMPDIR/virtd.pid

	[[ ! -e $file ]] || kill "$(<"$file")"
	eventually test ! -e "$file"
}
