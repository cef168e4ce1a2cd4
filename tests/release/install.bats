#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `make install`, seen from outside the checkout.

load helpers

PREFIX=$WORK/prefix
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig

tree_make() {
	user_make -C "$TOP" BUILD="${BUILD:-build}" "$@"
}

setup_file() {
	cd "$WORK" || return
	tree_make install PREFIX="$PREFIX" LDCONFIG=true
	prepare_example "$PREFIX/bin/neutronctl"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "a program built with pkg-config runs a model" {
	read -ra flags < <(pkg-config --cflags --libs neutron)
	cc -o classify "$CONSUMER/classify.c" "${flags[@]}"
	[ "$(needed_libraries classify)" = "libc.so.6 libneutron.so.0" ]
	classifies env LD_LIBRARY_PATH="$PREFIX/lib" ./classify
}

@test "the camera guide's program builds as the guide says" {
	ln -s "$TOP/Documentation" .
	bash -ec "$("$TOP/tests/support/code-blocks" Documentation/camera.rst sh 'Write the program')"
	[[ $(LD_LIBRARY_PATH=$(pkg-config --variable libdir neutron) ./camera 2>&1) == *usage* ]]
}

@test "a program built with pkg-config alone runs yolov8n whole" {
	[ "${CORPUS-}" ] || skip "CORPUS is not set"
	read -ra flags < <(pkg-config --cflags --libs neutron-runner)
	cc -o run_model "$CONSUMER/run_model.c" "${flags[@]}"
	"$PREFIX/bin/neutronctl" compile "$CORPUS/plain/yolov8n.tflite" -o yolov8n.tflite
	LD_LIBRARY_PATH=$PREFIX/lib ./run_model yolov8n.tflite sim <"$CORPUS/golden/yolov8n.skigirl.in.bin" |
		cmp - "$CORPUS/golden/yolov8n.skigirl.out0.bin"
}

@test "the Python package and the GStreamer element work where they are installed" {
	uses_python "$PREFIX/lib/python3/dist-packages"
	pkg-config --exists gstreamer-video-1.0 && command -v gst-inspect-1.0 ||
		skip "GStreamer is not installed"
	GST_REGISTRY=registry gst-inspect-1.0 "$PREFIX/lib/gstreamer-1.0/libgstneutron.so" | grep neutroninfer
}

@test "NXP's delegate is kept, and comes back" {
	mkdir lib
	echo theirs >lib/libneutron_delegate.so
	tree_make install-delegate PREFIX="$PWD"
	tree_make install-delegate PREFIX="$PWD"
	nm -D lib/libneutron_delegate.so | grep tflite_plugin_create_delegate
	tree_make uninstall-delegate PREFIX="$PWD"
	[ "$(ls lib)" = libneutron_delegate.so ]
	[ "$(<lib/libneutron_delegate.so)" = theirs ]
}

@test "a program that is linked statically runs a model" {
	read -ra flags < <(pkg-config --static --cflags --libs neutron)
	cc -o classify "$CONSUMER/classify.c" "${flags[@]/#-lneutron/-l:libneutron.a}"
	classifies ./classify
}

@test "the CMake package works after the prefix has moved" {
	tree_make install-library PREFIX=/opt/elsewhere DESTDIR="$PWD/sysroot"
	cmake -S "$CONSUMER" -B build -DCMAKE_PREFIX_PATH="$PWD/sysroot/opt/elsewhere"
	env -u MAKEFLAGS cmake --build build
	classifies build/classify
	classifies build/classify-static
	runs_whole build/run_model
	runs_whole build/run_model-static
}

@test "each header compiles alone as C11 and as C++" {
	tree_make install-library install-compat PREFIX="$PWD"
	read -ra flags < <(PKG_CONFIG_PATH=lib/pkgconfig pkg-config --cflags neutron)
	flags=("${flags[@]/#-I\/usr/-isystem/usr}" -Wall -Wextra -Wpedantic -Werror -fsyntax-only)
	for header in include/*/*.h; do
		printf '#include <%s>\n#include <%s>\nint x;\n' "${header#*/}"{,} >unit.c
		cc -std=c11 "${flags[@]}" unit.c
		c++ -std=c++11 -xc++ "${flags[@]}" unit.c
	done
}

@test "the libraries export what their headers declare, all of it versioned and documented" {
	cat "$PREFIX"/include/neutron/*.h | cc -I"$PREFIX/include" -xc -fsyntax-only -aux-info all -
	grep -o 'extern .*\<neutron_[a-z0-9_]* (' all | grep -o '[a-z0-9_]* ($' | tr -d ' (' |
		sort -u >declared
	[ -s declared ]
	nm -D --defined-only "$PREFIX"/lib/libneutron{,-runner}.so |
		awk 'NF == 3 && $2 != "A" { sub(/@@NEUTRON_[A-Z_0-9.]+$/, " versioned", $3); print $3 }' |
		sort | diff - <(sed 's/$/ versioned/' declared)
	nm -g --defined-only "$PREFIX"/lib/libneutron{,-runner}.a | awk 'NF == 3 { print $3 }' | sort |
		diff - declared
	basename -s .3 "$PREFIX"/share/man/man3/* | sort | diff - declared
}

@test "the library needs only libc, libdrm and libm" {
	run needed_libraries "$PREFIX/lib/libneutron.so"
	[[ $output =~ ^libc.so.6( libdrm.so.2)?( libm.so.6)?$ ]]
}

@test "the man page names every verb, and the completion loads" {
	for verb in list inspect compile run bench top selftest pack unpack; do
		sed 's/\\f[BIPR]//g' "$PREFIX/share/man/man1/neutronctl.1" | grep -qw "$verb"
	done
	[ -s "$PREFIX/share/man/man1/neutron-virtd.1" ]
	bash -c ". '$PREFIX/share/bash-completion/completions/neutronctl' && complete -p neutronctl"
}

@test "the unit starts the installed daemon" {
	unit=$PREFIX/lib/systemd/system/neutron-virtd.service
	[ "$(sed -n 's/^ExecStart=\([^ ]*\).*/\1/p' "$unit")" = "$PREFIX/bin/neutron-virtd" ]
	command -v systemd-analyze >/dev/null || skip "systemd-analyze is not installed"
	run -0 systemd-analyze verify --man=no "$unit"
	[[ $output != *neutron-virtd* ]]
}

@test "DESTDIR stays out of the files, and the firmware goes where the kernel looks" {
	tree_make install DESTDIR="$PWD/a stage"
	[ -f "a stage/usr/lib/firmware/neutron-virt.elf" ]
	[ -f "a stage/usr/local/lib/udev/rules.d/70-neutron.rules" ]
	run -1 grep -r "a stage" "a stage"
}

@test "another CC or VERSION rebuilds what is already there, and nothing else does" {
	object=$PWD/obj/lib/npu/version.o
	BUILD=$PWD tree_make "$object"
	BUILD=$PWD tree_make --question "$object"
	BUILD=$PWD tree_make "$object" VERSION=9.8.7
	grep -qF 9.8.7 "$object"
	BUILD=$PWD tree_make "$object" VERSION=9.8.7 CC=aarch64-linux-gnu-gcc
	readelf -h "$object" | grep -q AArch64
}

@test "NXP's library is replaced only on request" {
	[ -z "$(find "$PREFIX" -name '*NeutronDriver*')" ]
}

@test "NXP's library and headers are kept, and uninstalling brings them back" {
	mkdir -p lib include/neutron
	echo 'int neutronInit(void) { return 7; }' | cc -shared -xc -o lib/libNeutronDriver.so -
	echo '/* theirs */' >include/neutron/NeutronDriver.h
	cp -a lib lib.before
	cp -a include include.before

	run -0 tree_make install-compat PREFIX="$PWD"
	[[ $output == *'Kept '*/lib/neutron-originals/libNeutronDriver.so* ]]
	[[ $(needed_libraries lib/libNeutronDriver.so) == *libneutron.so.0* ]]
	tree_make install-compat PREFIX="$PWD"
	for _ in once again; do
		tree_make uninstall-compat PREFIX="$PWD"
		diff -r lib.before lib
		diff -r include.before include
	done
}

@test "a newer library of NXP's that came over ours is kept too" {
	mkdir lib
	for release in older newer; do
		echo $release >lib/libNeutronDriver.so
		tree_make install-compat PREFIX="$PWD"
	done
	tree_make uninstall-compat PREFIX="$PWD"
	[ "$(cat lib/libNeutronDriver.so)" = newer ]
	[ "$(cat lib/neutron-originals/*)" = older ]
}

@test "the drop-in's header serves each of NXP's C++ callers" {
	c++ -std=c++11 -Wall -Wextra -Werror -I"$TOP/lib/compat/include" -o callers "$CONSUMER/callers.cpp" \
		-L"$TOP/${BUILD:-build}/lib" -Wl,-rpath,"$TOP/${BUILD:-build}/lib" -lNeutronDriver
	./callers
}

@test "uninstall removes all that was installed and nothing else" {
	mkdir -p include/neutron
	touch include/neutron/foreign.h
	tree_make install install-compat install-dkms PREFIX="$PWD" LDCONFIG=true
	tree_make uninstall uninstall-compat uninstall-dkms PREFIX="$PWD"
	[ "$(find . ! -type d)" = ./include/neutron/foreign.h ]
}
