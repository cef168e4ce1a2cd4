# SPDX-License-Identifier: MIT
# The delegate in three releases of the runtime. The tests themselves are in litert/.
# shellcheck disable=SC2154

load helpers

ALL=(litert.test_{behaviour,models,sharing})

python_with() {
	echo "$("$TOP/tools/setup/venv" "$TOP/tests/$1")/bin/python"
}

@test "litert: tflite-runtime 2.14" {
	unit_tests "$(python_with adapters/litert/requirements-2.14.txt)" "${ALL[@]}"
}

@test "litert: ai-edge-litert 1.2.0" {
	unit_tests "$(python_with oracle/requirements.txt)" "${ALL[@]}"
}

@test "litert: ai-edge-litert 2.4.1" {
	unit_tests "$(python_with bench/sim/requirements.txt)" "${ALL[@]}"
}

@test "litert: through our driver" {
	guest_unit_tests /dev/accel/accel0 "$(python_with oracle/requirements.txt)" \
		litert.test_{behaviour,sharing} \
		litert.test_models.Models.test_golden_cases_with_the_default_kernels
}

@test "litert: through NXP's interface" {
	guest_unit_tests /dev/neutron0 "$(python_with oracle/requirements.txt)" \
		litert.test_{behaviour,sharing}
}

@test "litert: the README and the guide work as written" {
	imitate_checkout
	python=$(python_with bench/sim/requirements.txt)
	code_blocks README.md sh 'Your own model' | grep 'neutronctl compile' | bash -e
	run -0 "$python" <(code_blocks README.md python LiteRT)
	contains "$output" '1 nodes delegated'

	code_blocks Documentation/litert.rst sh 'Run a model' | bash -e
	run -0 "$python" <(code_blocks Documentation/litert.rst python)
	contains "$output" '1 nodes delegated' 'best class: 9'
}
