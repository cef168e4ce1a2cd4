#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The checks of build.mk fail on each kind of break, and pass additions.

bats_require_minimum_version 1.5.0

ACCEL=uapi/drm/neutron_accel.h
VIRT=uapi/misc/neutron_virt.h
API=lib/include/neutron

# check_edited_header HEADER SED-SCRIPT
check_edited_header() (
	cp -r --parents uapi lib/include lib/compat/include tests/abi tests/release/abi "$BATS_TEST_TMPDIR"
	sed "$2" "$1" >"$BATS_TEST_TMPDIR/$1"
	if cmp -s "$1" "$BATS_TEST_TMPDIR/$1"; then
		echo "the edit no longer applies"
		return 2
	fi
	cd "$BATS_TEST_TMPDIR" || return
	# shellcheck disable=SC2086
	cc -fsyntax-only $ABI_CPPFLAGS tests/release/abi/headers.c
)

# header_breaks HEADER SED-SCRIPT CULPRIT
header_breaks() {
	run -1 check_edited_header "$1" "$2"
	[[ $output == *"ABI break: $3 "* ]]
}

# library_breaks STATUS SED-SCRIPT WORDS: the record is edited, which spares building a library.
library_breaks() {
	sed "$2" tests/abi/libneutron.abi >"$BATS_TEST_TMPDIR/edited.abi"
	# shellcheck disable=SC2086
	run "-$1" $ABIDIFF "$BATS_TEST_TMPDIR/edited.abi" "$LIBRARY"
	[[ $output == *"$3"* ]]
}

@test "abi: a changed ioctl number, field or constant fails" {
	header_breaks $ACCEL 's/DRM_IOW(/DRM_IOWR(/' DRM_IOCTL_NEUTRON_BIND
	header_breaks $ACCEL 's/__u32 direction;/__u32 inserted; &/' drm_neutron_sync_bo.direction
	header_breaks $ACCEL 's/__u64 point;/__u32 point;/' drm_neutron_fence.point
	header_breaks $ACCEL 's/_STATUS_FAULT = 2/&0/' DRM_NEUTRON_STATUS_FAULT
	header_breaks $VIRT 's/\t\t__u32 offset;/__u16 offset;/' 'neutron_virt_writes.writes[0].offset'
}

@test "abi: a structure may grow for DRM, but not for the control node" {
	check_edited_header $ACCEL 's/__u64 synced_bytes;/& __u64 added;/'
	header_breaks $VIRT 's/__u32 idle;/& __u64 added;/' NEUTRON_VIRT_CONFIGURE
}

@test "abi: a changed constant or parameter of the libraries fails" {
	header_breaks $API/session.h 's/_TIMINGS (1u << 1)/_TIMINGS 4/' NEUTRON_SESSION_TIMINGS
	header_breaks $API/job.h 's/_job_run(struct neutron_job/_job_run(struct neutron_model/' neutron_job_run
	header_breaks lib/compat/include/neutron/NeutronErrors.h '/ERROR_CATEGORY_FW_UCODE,/i INSERTED,' \
		ERROR_CATEGORY_FW_UCODE
}

@test "abi: a removed symbol, a new symbol version or a changed structure fails" {
	library_breaks 12 's/neutron_job_run/neutron_job_gone/g' '1 Removed function'
	library_breaks 12 's/NEUTRON_0\.1/NEUTRON_0.0/g' 'Removed functions'
	library_breaks 4 "s/offset-in-bits='64'/offset-in-bits='96'/" 'offset changed from 96 to 64'
}
