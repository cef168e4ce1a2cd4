# SPDX-License-Identifier: MIT
# neutronctl and the GStreamer element each link this reader, so that they agree on every label file.

LABELS_SOURCES := $(call sources_in,lib/labels)
LABELS_LIBS := -ljson-c
