# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154

# shellcheck source=tests/adapters/helpers.bash
. "${BASH_SOURCE[0]%/*}/../helpers.bash"

export GST_PLUGIN_PATH=$BUILD/lib/gstreamer-1.0 GST_REGISTRY=$BUILD/gstreamer-registry.bin
export G_DEBUG=fatal-criticals

colours_model() {
	compiled "$ADAPTERS/gstreamer/colours.tflite"
}

# results PIPELINE...: one line for each neutron-result, without GStreamer's escapes and types.
results() {
	timeout 600 gst-launch-1.0 -m "$@" ! fakesink >launch.log || { cat launch.log >&2 && return 1; }
	grep -o 'neutron-result, .*' launch.log | tr -d '\\"' | sed 's/=([a-zA-Z0-9]*)/=/g'
}

# sees_colour RED GREEN BLUE RESULT: the colours model found those means, within three levels.
sees_colour() {
	grep -oP 'class=\K\d, score=\d+' <<<"$4" | sed 's/, score=/ /' | awk -v wanted="$1 $2 $3" '
		BEGIN { split(wanted, level) }
		{ right += (level[$1 + 1] - $2) ^ 2 <= 9 }
		END { exit right != 3 }' || fail "not $1 $2 $3: $4"
}
