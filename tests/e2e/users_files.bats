# SPDX-License-Identifier: MIT
# Files as users bring them: in the wrong units, of the wrong kind, or very many.
# shellcheck disable=SC2154

load helpers

setup() {
	enter_scratch
	boot=(neutronctl run "$(compiled "$DEMO_MODEL")" -d sim)
}

# floats COUNT ESCAPES
floats() {
	for ((i = 0; i < $1; i++)); do printf '%b' "$2"; done
}

@test "users' files: values that the model would clip get a warning with the share and the cause" {
	run -0 --separate-stderr "${boot[@]}" -i "$FILES/boot.png" --mean 0.5 --std 0.5
	contains "$stderr" 'warning: ' '% of its values are clipped' 'pixel units'
	run -0 --separate-stderr "${boot[@]}" -i "$FILES/boot.png" --std 255
	[[ ! $stderr ]]
	run -0 --separate-stderr "${boot[@]}" -i "$FILES/boot.reals.npy"
	[[ ! $stderr ]]

	{ head -c -3136 "$FILES/boot.reals.npy" && floats 784 '\x43\x48\0\0'; } >pixels.npy
	run -0 --separate-stderr "${boot[@]}" -i pixels.npy
	contains "$stderr" '100% of its values are clipped' 'pixels of 0 to 255'
	{ head -c -3136 "$FILES/boot.reals.npy" && floats 784 '\x7f\xc0\0\0'; } >nan.npy
	run -0 --separate-stderr "${boot[@]}" -i nan.npy
	contains "$stderr" '100% of its values are NaN'
}

@test "users' files: a float input is held to the quantisation behind it" {
	{ floats 30 '\0\0\x48\x43' && floats 30 '\0\0\0\0'; } >half.bin
	run -0 --separate-stderr neutronctl run "$(compiled "$FILES/cosine.tflite")" -d sim -i half.bin
	contains "$stderr" '50% of its values are clipped'
	run -0 --separate-stderr neutronctl run "$(compiled "$FILES/nhwc.pte")" -d sim -i "$FILES/image.in0.npy"
	[[ ! $stderr ]]
}

@test "users' files: the standard input is read from where it stands" {
	{ head -c 784 /dev/zero && cat "$FILES/boot.in0.bin"; } >two
	{ head -c 784 >/dev/null && "${boot[@]}" -i - -e "$FILES/boot.out0.bin" && [[ ! $(cat) ]]; } <two
	{ cat >/dev/null && refuses 'it has 0 bytes' "${boot[@]}" -i -; } <"$FILES/boot.in0.bin"
}

@test "users' files: a file of another kind is named" {
	printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 9\n' 0 >lfs
	gzip -c "$DEMO_MODEL" >packed
	printf '\n\n<!DOCTYPE html>\n<html lang="en">' >page
	printf '/* Licence */\nconst unsigned char model[] = {\n  0x1c, 0x00,' >array
	for case in 'lfs:git lfs pull' packed:gzip 'page:web page' 'array:C source'; do
		refuses "${case#*:}" neutronctl inspect "${case%:*}"
		refuses "${case#*:}" neutronctl compile "${case%:*}" -o out
		refuses "${case#*:}" neutronctl run "${case%:*}" -d sim -i lfs
	done

	printf 'RIFF\4\0\0\0WEBPVP8 ' >WebP
	printf 'II*\0\10\0\0\0' >TIFF
	printf 'GIF89a\1\0' >GIF
	for kind in WebP TIFF GIF; do
		refuses "a $kind image" "${boot[@]}" -i $kind
	done
	cp lfs photo.jpg
	refuses 'git lfs pull' "${boot[@]}" -i photo.jpg
}

@test "users' files: the remedy for ambiguous labels works" {
	printf '%d toes\n' {0..9} >toes
	refuses '--label-format plain' "${boot[@]}" -i "$FILES/boot.png" -l toes
	run -0 "${boot[@]}" -i "$FILES/boot.png" --label toes --label-format plain --json
	holds '.runs[0].outputs[0].top[0].label == "9 toes"'
}

@test "users' files: an output never replaces a reference" {
	mkdir -p ref/0 && head -c 10 /dev/zero | tee ref/out0.bin >ref/0/out0.bin
	refuses 'would replace a file of --expect' "${boot[@]}" -i "$FILES/boot.png" -o ref -e ref/out0.bin
	refuses 'would replace a file of --expect' "${boot[@]}" --batch -i "$FILES"/boot.{png,in0.bin} \
		-o ref -e "$FILES/boot.out0.bin" ./ref/0/out0.bin
}

@test "users' files: a bad file ends a batch, and the results before it stand" {
	run -1 --separate-stderr "${boot[@]}" --batch --json -i "$FILES"/boot.{png,in0.bin} absent
	holds '(.runs | length) == 2 and (.error | test("absent")) and .device == "sim"'
	run -1 --separate-stderr "${boot[@]}" --batch -i "$FILES/boot.png" absent
	contains "$output" boot.png:
}

@test "users' files: a batch's memory does not grow with its results" {
	cp "$FILES/boot.in0.bin" x
	mapfile -t many < <(yes x | head -5000)
	# The process waits at the pipe after its last result, while its peak is read.
	peak_after() {
		mkfifo "last$#"
		"${boot[@]}" --batch --json -i "$@" "last$#" >/dev/null &
		{ awk '/^VmHWM/ { print $2 }' /proc/$!/status >&3 && cat x; } 3>&1 >"last$#"
		wait $!
	}
	(($(peak_after "${many[@]}") - $(peak_after x) < 4096))
}
