# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154

NEUTRON_RECORD=nxp.record NEUTRON_RECORD_MODEL="$model" \
	LD_PRELOAD="$lib/libneutron-record.so" $program
neutronctl compare "$model" nxp.record
