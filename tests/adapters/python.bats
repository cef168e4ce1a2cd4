# SPDX-License-Identifier: MIT
# The Python package, as pip installs it outside the checkout. The tests themselves are in python/.
# shellcheck disable=SC2154

load helpers

ENVIRONMENT=$BATS_FILE_TMPDIR/environment
PYTHON=$ENVIRONMENT/bin/python

pip() {
	env -u MAKEFLAGS -u MAKELEVEL -u BUILD "$PYTHON" -m pip --quiet --disable-pip-version-check "$@"
}

setup_file() {
	/usr/bin/python3 -m venv "$ENVIRONMENT"
	pip wheel --no-deps --wheel-dir "$BATS_FILE_TMPDIR" "$TOP"
	pip install "$BATS_FILE_TMPDIR"/neutron_npu-*-py3-none-linux_*.whl
}

@test "python: on sim" {
	unit_tests "$PYTHON" python.test_{running,concurrency}
}

@test "python: through our driver" {
	guest_unit_tests /dev/accel/accel0 "$PYTHON" python.test_concurrency.InFlight \
		python.test_running.Files
}

@test "python: the package is typed, has this version, and uses its own libraries" {
	run -0 "$PYTHON" -c 'import neutron_npu; print(neutron_npu.__version__, open("/proc/self/maps").read())'
	[[ $(neutronctl --version) == *" ${lines[0]%% *}" ]]
	[[ $(grep -c "$ENVIRONMENT/.*/libneutron" <<<"$output") == $(grep -c libneutron <<<"$output") ]]
	[[ -e $(echo "$ENVIRONMENT"/lib/python3*/site-packages/neutron_npu/py.typed) ]]
}

@test "python: the README and the guide work as written" {
	install=$(code_blocks README.md sh Python)
	[[ $install == "$(code_blocks Documentation/python.rst sh)" ]]
	(cd "$TOP" && env -u MAKEFLAGS -u MAKELEVEL -u BUILD bash -ec "${install//build\/venv/$OLDPWD/venv}")

	imitate_checkout
	run -0 venv/bin/python <(code_blocks README.md python Python)
	[[ $output == 'Ankle boot' ]]

	for heading in 'Run a model' 'Work in place' 'Several inferences at once'; do
		code_blocks Documentation/python.rst python "$heading"
	done >guide.py
	"$PYTHON" guide.py

	need_corpus
	"$PYTHON" <(code_blocks Documentation/python.rst python 'Pictures, frames and boxes')
}

@test "python: pip installs the last commit from a git URL" {
	pip install --no-deps --target installed "git+file://$TOP"
	PYTHONPATH=installed run -0 "$PYTHON" -c "
import neutron_npu, numpy
neutron_npu.compile('$DEMO_MODEL', 'model.tflite')
with neutron_npu.Runner('model.tflite', 'sim') as runner:
    print(neutron_npu.__file__, runner.run(numpy.load('$FILES/boot.in0.npy'))[0].argmax())"
	[[ $output == "$PWD/installed/neutron_npu/__init__.py 9" ]]
}
