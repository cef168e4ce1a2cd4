# SPDX-License-Identifier: MIT
# `make gstreamer` builds the plugin. It attaches analytics metadata if GStreamer has that library.

GST_PLUGIN := $(BUILD)/lib/gstreamer-1.0/libgstneutron.so

has_package = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo $(1))
GST_ANALYTICS = $(call has_package,gstreamer-analytics-1.0)
GST_PACKAGES = $(or $(call has_package,gstreamer-video-1.0),$(error GStreamer's headers are \
	missing; on Debian, run: tools/setup/install gstreamer)) $(GST_ANALYTICS)
GST_CFLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(GST_PACKAGES))) \
	$(if $(GST_ANALYTICS),-DHAVE_GST_ANALYTICS -DGST_USE_UNSTABLE_API)
GST_LIBS = $(shell $(PKG_CONFIG) --libs $(GST_PACKAGES))

$(BUILD)/obj/lib/gstreamer/%.o: OBJECT_FLAGS = $(GST_CFLAGS)

$(GST_PLUGIN): private SHARED_FLAGS := -shared \
	-Wl,--version-script=lib/gstreamer/exports.map,-rpath,'$$ORIGIN/..'
$(GST_PLUGIN): $(call objects,$(call sources_in,lib/gstreamer lib/labels) lib/base/error.c \
		lib/base/text.c) lib/gstreamer/exports.map $(BUILD)/lib/libneutron-runner.so
	$(call link,$(SHARED_FLAGS) -L$(BUILD)/lib -lneutron-runner $(GST_LIBS) $(LABELS_LIBS) -lm)

.PHONY: gstreamer
gstreamer: $(GST_PLUGIN)
