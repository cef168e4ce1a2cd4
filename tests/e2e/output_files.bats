# SPDX-License-Identifier: MIT
# An output file appears whole or not at all, wherever its name leads.
# shellcheck disable=SC2154

load helpers

setup() {
	enter_scratch
	whole=$(compiled "$DEMO_MODEL")
	compile=(neutronctl compile "$DEMO_MODEL" -o)
	pair=(neutronctl run "$(compiled "$FILES/pair.tflite")" -d sim -i "$FILES"/pair.in?.bin)
}

# with_file_limit BYTES COMMAND...: stands in for a full disk. A pipe spares the message that limit.
with_file_limit() (
	# A coverage build would truncate its counters too.
	local -x GCOV_PREFIX=$BATS_FILE_TMPDIR/counters

	set -o pipefail
	prlimit --fsize="$1" "${@:2}" 2>&1 | cat >&2
)

@test "output files: a write that fails keeps the old file and leaves nothing else" {
	echo old >model.tflite
	refuses 'File too large' with_file_limit 1000 "${compile[@]}" model.tflite
	[[ $(<model.tflite) == old ]]
	refuses 'No space left' "${compile[@]}" /dev/full
	refuses 'No such file' "${compile[@]}" absent/model.tflite
	refuses 'Is a directory' "${compile[@]}" .
}

@test "output files: run writes all of its outputs or none" {
	refuses 'File too large' with_file_limit 300 "${pair[@]}" --npy -o new/out

	mkdir -p out/out1.bin
	echo old >out/out0.bin
	refuses 'out1.bin: Is a directory' "${pair[@]}" -o out
	refuses 'Not a directory' "${pair[@]}" -o out/out0.bin
	misuses "a directory's name" "${pair[@]}" -o -
}

@test "output files: permissions are obeyed and kept" {
	mkdir -m 555 closed
	refuses 'Permission denied' as_nobody "${compile[@]}" closed/model.tflite
	install -m 444 /dev/null protected.tflite
	refuses 'Permission denied' as_nobody "${compile[@]}" protected.tflite

	install -m 604 /dev/null old.tflite
	umask 027
	"${compile[@]}" old.tflite
	"${compile[@]}" new.tflite
	[[ $(stat -c %a old.tflite new.tflite) == $'604\n640' ]]
}

@test "output files: symbolic links stay, and their targets are written" {
	mkdir links store
	echo old >store/old.tflite
	ln -s ../store/old.tflite ../store/new.tflite links
	for name in old.tflite new.tflite; do
		"${compile[@]}" links/$name
		[[ -L links/$name ]]
		cmp store/$name "$whole"
	done
	ln -s loop loop
	refuses 'symbolic links' "${compile[@]}" loop
}

@test "output files: the standard output gets the model and nothing else" {
	"${compile[@]}" /dev/stdout | cmp - "$whole"
	"${compile[@]}" - | cmp - "$whole"
	echo first >log
	"${compile[@]}" /dev/stdout >>log
	cmp log <(echo first && cat "$whole")
}

@test "output files: a model may replace its own source, which is kept beside it" {
	cp "$DEMO_MODEL" model.tflite
	ln -s model.tflite link.tflite
	run -0 --separate-stderr neutronctl compile model.tflite -o ./link.tflite
	contains "$stderr" 'kept as ./model.tflite.orig'
	cmp model.tflite "$whole"

	neutronctl pack model.tflite -o model.tflite
	cmp model.tflite.orig "$DEMO_MODEL"
	cmp model.tflite.orig.2 "$whole"
}

@test "output files: the owner and the group are kept" {
	((EUID == 0)) || skip "only root may give a file away"
	install -m 640 -o 12 -g 34 /dev/null model.tflite
	"${compile[@]}" model.tflite
	[[ $(stat -c %u:%g:%a model.tflite) == 12:34:640 ]]

	chmod 666 model.tflite
	run -0 --separate-stderr as_nobody "${compile[@]}" model.tflite
	contains "$stderr" 'gets a new owner'
}
