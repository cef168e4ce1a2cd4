# SPDX-License-Identifier: MIT
# The demo behind `make run`, which adds only the installing of packages.
# shellcheck disable=SC2154

load helpers

demo() {
	MAKEFLAGS='' make -s -C "$TOP" BUILD="${BUILD#"$TOP/"}" demo "$@"
}

# TensorFlow Lite's reference kernels get 184 of these images right; train.py prints that.
@test "demo: the guest classifies the test images, and the driver counts them" {
	run -0 demo
	contains "$output" /dev/accel/accel0 'Ankle boot' '184 of 200' $'\naccuracy: 92%\n' 'own count: 200'
}

@test "demo: DEVICE=sim gives the same, with no driver to count" {
	run -0 demo DEVICE=sim
	contains "$output" 'on sim' '184 of 200' 'accuracy: 92%'
	[[ $output != *'own count'* ]]
}

@test "demo: the user's model runs in the guest, from awkward paths outside the checkout" {
	mkdir "it's \$here"
	cp "$DEMO_MODEL" "it's \$here/my model.tflite"
	cp "$FILES/boot.png" "it's \$here/-a boot.png"
	run -0 demo MODEL="$PWD/it's \$here/my model.tflite" INPUT="$PWD/it's \$here/-a boot.png" \
		LABELS="$DEMO_LABELS"
	contains "$output" Compiling 'Ankle boot' 'the driver counted 1 finished job'
	cmp "$BUILD/demo/out0.bin" "$FILES/boot.out0.bin"
	cmp "it's \$here/my model.tflite" "$DEMO_MODEL"
}

@test "demo: a converted model with two inputs runs as it is" {
	cp "$FILES"/pair.in?.npy .
	run -0 demo DEVICE=sim MODEL="$(compiled "$FILES/pair.tflite")" INPUT="$PWD/pair.in0.npy $PWD/pair.in1.npy"
	[[ $output != *Compiling* ]]
	cmp "$BUILD/demo/out1.npy" "$FILES/pair.out1.npy"
}

@test "demo: INPUT alone is for the demo's own model" {
	run -0 demo DEVICE=sim INPUT="$FILES/boot.large.jpg" OPTIONS='--top 1'
	contains "$output" 'Ankle boot'
	[[ $output != *Sneaker* ]]
}

@test "demo: mistakes are named before any guest boots" {
	run -2 demo MODEL="$DEMO_MODEL"
	contains "$output" 'MODEL needs INPUT'
	run -2 demo MODEL=absent.tflite INPUT="$FILES/boot.png"
	contains "$output" 'cannot read the file absent.tflite'
	run -2 demo MODEL="$FILES/float.tflite" INPUT="$FILES/boot.png"
	contains "$output" 'float model'
	[[ $output != *guest* ]]
}
