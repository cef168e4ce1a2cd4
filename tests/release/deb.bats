#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# From a clone of the last commit to packages, and from those to a job on /dev/accel/accel0.
# The packages are installed in the guest only.

load helpers

setup_file() {
	cd "$WORK" || return
	clone clone
	DEB_BUILD_OPTIONS="nocheck parallel=$(nproc)" user_make -C clone deb
	mv clone/build/deb/*.deb .
	rm -rf clone ./*-dbgsym_*
	for package in *.deb; do
		dpkg-deb -x "$package" root
	done
	prepare_example root/usr/bin/neutronctl
}

setup() {
	cd "$WORK" || return
}

@test "the drop-in library is a package of its own, which no other asks for" {
	dpkg-deb -c libneutrondriver_*.deb | grep -q libNeutronDriver.so
	for package in libneutron0_*.deb libneutron-dev_*.deb neutron-*.deb; do
		run -1 grep -i NeutronDriver <(dpkg-deb -c "$package" && dpkg-deb -f "$package")
	done
}

@test "a program built against the packages runs a model" {
	libraries=$(echo "$WORK"/root/usr/lib/*-linux-gnu)
	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$WORK/root PKG_CONFIG_PATH=$libraries/pkgconfig \
		pkg-config --cflags --libs neutron)
	cc -o classify "$CONSUMER/classify.c" "${flags[@]}"
	classifies env LD_LIBRARY_PATH="$libraries" ./classify
	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$WORK/root PKG_CONFIG_PATH=$libraries/pkgconfig \
		pkg-config --cflags --libs neutron-runner)
	cc -o run_model "$CONSUMER/run_model.c" "${flags[@]}" -Wl,-rpath-link,"$libraries"
	runs_whole env LD_LIBRARY_PATH="$libraries" ./run_model
	uses_python root/usr/lib/python3/dist-packages
}

@test "the modules from DKMS, the unit and the udev rule let a user run a model" {
	kernel=$("$TOP/tools/vm/kernel" stock)
	release=$(ls "$kernel/root/lib/modules")
	version=$(dpkg-deb -f neutron-dkms_*.deb Version)
	# Compiling is left to this machine, as an emulated compiler is slow; all trees are private.
	mkdir dkms modules
	env -u MAKEFLAGS -u MAKELEVEL /usr/sbin/dkms build "neutron/$version" -k "$release" \
		--dkmstree "$PWD/dkms" --sourcetree "$PWD/root/usr/src" --installtree "$PWD/modules" \
		--kernelsourcedir "$kernel/build"
	cp "dkms/neutron/$version/$release"/*/module/*.ko modules

	"$TOP/tools/vm/run" --no-build --no-modules --log console -- \
		"$BATS_TEST_DIRNAME/install-in-guest" || { tail -n 40 console && false; }
	[ "$(<node)" = "root render 660" ]
	[ "$(best_class outputs/out0.bin)" = "$(example_label)" ]
}
