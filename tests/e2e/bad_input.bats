# SPDX-License-Identifier: MIT
# Bad input gets one line that names the cause, status 1, and no half-written output.
# shellcheck disable=SC2154

load helpers

setup() {
	enter_scratch
	model=$(compiled "$DEMO_MODEL")
	boot=(neutronctl run "$model" -d sim -o out)
}

# every_verb_refuses CAUSE MODEL
every_verb_refuses() {
	refuses "$1" neutronctl compile "$2" -o out.tflite
	refuses "$1" neutronctl run "$2" -d sim -i "$FILES/boot.png" -o out
	refuses "$1" neutronctl bench "$2" -d sim
}

@test "bad input: a missing, empty or foreign file as the model" {
	touch empty.tflite
	mkdir folder.tflite
	for case in 'No such file:absent.tflite' 'Is a directory:folder.tflite' 'empty:empty.tflite' \
		".tflite:$FILES/boot.png"; do
		every_verb_refuses "${case%%:*}" "${case#*:}"
		refuses "${case%%:*}" neutronctl inspect "${case#*:}"
	done
}

@test "bad input: a truncated model" {
	for size in 9 100 30000 $(($(stat -c %s "$model") - 40)); do
		head -c "$size" "$model" >cut.tflite
		refuses truncated neutronctl inspect cut.tflite
		refuses truncated neutronctl run cut.tflite -d sim -i "$FILES/boot.png" -o out
	done
	head -c 30000 "$DEMO_MODEL" >cut.tflite
	every_verb_refuses truncated cut.tflite
}

@test "bad input: a model past the size limit is refused unread" {
	truncate -s 3G huge.tflite
	every_verb_refuses 'larger than the limit' huge.tflite
}

@test "bad input: graphs that each fit, but not together" {
	# Word 9 of each graph's microcode header is its scratch: 1.5 GiB.
	perl -0777 -pe 's/(nMCdvirt.{28}).{4}/$1\0\0\0\x60/sg' \
		"$(compiled "$TOP/tests/models/pte/network.branches-split.pte")" >greedy.pte
	refuses 'need 3.0 GiB together' neutronctl bench greedy.pte -d sim
}

@test "bad input: a float model" {
	refuses 'float model' neutronctl compile "$FILES/float.tflite" -o out.tflite
}

@test "bad input: an unconverted model is never run on the CPU" {
	refuses 'neutronctl compile' neutronctl run "$DEMO_MODEL" -d sim -i "$FILES/boot.png" -o out
	refuses 'neutronctl compile' neutronctl bench "$DEMO_MODEL" -d sim
}

@test "bad input: other vendors' models and float ones are named" {
	need_corpus
	every_verb_refuses Ethos-U "$CORPUS/plain/person_detect_vela.tflite"
	every_verb_refuses Qualcomm "$CORPUS/plain/stories260k_qnn.pte"
	every_verb_refuses 'float model' "$CORPUS/plain/hello_world_float.tflite"
	run -0 neutronctl inspect "$CORPUS/plain/person_detect_vela.tflite"
	contains "$output" Ethos-U
}

@test "bad input: inputs of the wrong size, shape, type or number" {
	head -c 783 /dev/zero >short.bin
	head -c 785 /dev/zero >long.bin
	touch empty.bin
	refuses 'short.bin: wrong size: it has 783 bytes, but uint8 1x28x28x1 takes 784' "${boot[@]}" -i short.bin
	refuses '785 bytes' "${boot[@]}" -i long.bin
	refuses '0 bytes' "${boot[@]}" -i empty.bin
	refuses 'the image is 84x84, but the model takes 28x28; add --resize' "${boot[@]}" -i "$FILES/boot.large.jpg"
	refuses 'the array is 1x4x5x3, but the tensor is 1x28x28x1' "${boot[@]}" -i "$FILES/pair.in0.npy"
	refuses 'takes 1 input, but -i names 0' "${boot[@]}"
	refuses 'add --batch' "${boot[@]}" -i "$FILES"/boot.in0.*
	refuses 'absent.bin: No such file' "${boot[@]}" -i absent.bin
	refuses 'takes 2 inputs, but -i names 3' neutronctl run "$(compiled "$FILES/pair.tflite")" \
		-d sim --batch -i "$FILES"/pair.in{0,1,0}.bin
}

@test "bad input: options for images are not ignored on other files" {
	for option in --mean=128 --std=255 --bgr --signed-pixels; do
		refuses 'are for a PNG, JPEG or BMP input' "${boot[@]}" -i "$FILES/boot.in0.npy" "$option"
	done
}

@test "bad input: damaged images and arrays" {
	for file in boot.png boot.large.jpg boot.in0.npy; do
		head -c 300 "$FILES/$file" >"$file"
		refuses truncated "${boot[@]}" -i "$file" --resize stretch
	done
	cp "$FILES/boot.in0.bin" raw.png
	cp "$FILES/boot.in0.bin" raw.npy
	refuses 'not a PNG, JPEG or BMP' "${boot[@]}" -i raw.png
	touch arrays.npz
	refuses 'unzip it' "${boot[@]}" -i arrays.npz
	refuses 'not a .npy' "${boot[@]}" -i raw.npy
}

@test "bad input: labels and references that are not the model's" {
	head -n 9 "$DEMO_LABELS" >nine.txt
	refuses 'nine.txt: it has 9 labels, but the model has 10 classes' "${boot[@]}" -i "$FILES/boot.png" -l nine.txt
	refuses 'pair.out1.bin: wrong size' "${boot[@]}" -i "$FILES/boot.png" -e "$FILES/pair.out1.bin"
	refuses '--expect names 2' "${boot[@]}" -i "$FILES/boot.png" -e "$FILES"/boot.out0.*
}

@test "bad input: no device, and nothing falls back to sim" {
	refuses '/dev/accel/accel99' neutronctl run "$model" -d /dev/accel/accel99 -i "$FILES/boot.png" -o out
	refuses 'not a Neutron' neutronctl run "$model" -d /dev/null -i "$FILES/boot.png" -o out
	! compgen -G '/dev/accel/accel*' || skip "this machine has an accelerator"
	refuses 'no Neutron device' neutronctl run "$model" -i "$FILES/boot.png" -o out
	refuses 'no Neutron device' neutronctl bench "$model"
	refuses 'no Neutron device' neutronctl top
}

@test "bad input: a file's name cannot break the line or reach the terminal" {
	refuses 'a?b?[2J' neutronctl inspect $'a\nb\e[2J'
	misuses 'a?b' neutronctl $'a\nb'
}
