# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154

# shellcheck source=tests/e2e/helpers.bash
. "${BASH_SOURCE[0]%/*}/../e2e/helpers.bash"

ADAPTERS=$TOP/tests/adapters
export BUILD PYTHONDONTWRITEBYTECODE=1

# counted COMMAND...: unittest's counts go to the terminal, so that skipped tests are seen.
counted() {
	PYTHONPATH=$ADAPTERS run -0 "$@"
	echo "# ${lines[-2]}: ${lines[-1]}" >&3
}

# unit_tests PYTHON MODULE...
unit_tests() {
	counted "$1" -m unittest "${@:2}"
}

# guest_unit_tests NODE PYTHON MODULE...
guest_unit_tests() {
	local options=(--no-build)

	[[ $1 == /dev/accel/* ]] || options+=(--vendor)
	NEUTRON_TEST_DEVICE=$1 counted "$TOP/tools/vm/run" "${options[@]}" -- "$2" -m unittest "${@:3}"
}

# The manual's commands start in a built checkout. This one is made of links, and can be littered.
imitate_checkout() {
	ln -s "$TOP"/{Documentation,tests,tools} .
	mkdir build
	ln -s "$BUILD"/{bin,lib} build
	[[ ! $CORPUS ]] || ln -s "$CORPUS/plain/yolov8n.tflite" .
}

code_blocks() {
	"$TOP/tests/support/code-blocks" "$TOP/$1" "${@:2}"
}
