# SPDX-License-Identifier: MIT

FRAME_OBJECTS := $(call objects,$(wildcard lib/frame/*.c))
FRAME_LIBS := -lyuv

$(LIBINTERNAL): $(FRAME_OBJECTS)
