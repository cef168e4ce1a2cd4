# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034

bats_require_minimum_version 1.5.0

TOP=$(realpath "$BATS_TEST_DIRNAME/../..")
WORK=$BATS_FILE_TMPDIR
CONSUMER=$TOP/tests/release/consumer
DATASET=/usr/share/datasets/fashion-mnist

# As a user would call it, not as a child of the make that runs the tests.
user_make() {
	env -u MAKEFLAGS -u MAKELEVEL -u BUILD make -s -j"$(nproc)" "$@"
}

# The checkout's last commit, by way of a git URL.
clone() {
	git clone -q "file://$TOP" "$1"
}

# prepare_example NEUTRONCTL...: leaves model.tflite and the data set's first image here.
prepare_example() {
	"$@" compile "$TOP/tools/demo/fashion.tflite" -o model.tflite
	zcat "$DATASET/t10k-images-idx3-ubyte.gz" | head -c $((16 + 784)) | tail -c 784 >image.bin
}

# The data set's own label for that image.
example_label() {
	zcat "$DATASET/t10k-labels-idx1-ubyte.gz" | od -An -tu1 -j8 -N1 | tr -d ' '
}

# best_class FILE: the index of the largest int8 in it.
best_class() {
	od -An -v -td1 -w1 "$1" | awk 'NR == 1 || $1 > top { top = $1; at = NR - 1 } END { print at }'
}

# classifies COMMAND...: whether that build of consumer/classify.c gets the example right on sim.
classifies() {
	[ "$("$@" "$WORK/model.tflite" sim <"$WORK/image.bin")" = "$(example_label)" ]
}

# runs_whole COMMAND...: likewise for a build of consumer/run_model.c.
runs_whole() {
	"$@" "$WORK/model.tflite" sim <"$WORK/image.bin" >scores.bin
	[ "$(best_class scores.bin)" = "$(example_label)" ]
}

# uses_python PACKAGE_DIRECTORY: whether the package in there gets the example right on sim.
uses_python() {
	[ "$(PYTHONPATH=$1 /usr/bin/python3 -B -c "
import neutron_npu
frame = neutron_npu.Frame(open('$WORK/image.bin', 'rb').read(), 'grey', 28, 28)
print(neutron_npu.Runner('$WORK/model.tflite', 'sim').classify(frame)[0].class_index)")" = "$(example_label)" ]
}

needed_libraries() {
	readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort | xargs
}
