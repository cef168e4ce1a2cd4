# SPDX-License-Identifier: MIT
# `make bench-tails`: the host operators of converted models, beside LiteRT with XNNPACK.

TAILS_TIMER := $(BUILD)/tests/bench/tails/timer

$(TAILS_TIMER): $(call objects,tests/bench/tails/timer.c) $(LIBINTERNAL)
	$(call link,$(LIBNEUTRON_LIBS))

.PHONY: bench-tails
bench-tails: $(TAILS_TIMER)
	$(if $(CORPUS),,$(error bench-tails needs real models; set CORPUS=DIR))
	$(Q)python=$$(tools/setup/venv tests/bench/sim/requirements.txt)/bin/python && \
		"$$python" -B tests/bench/tails/compare.py $(TAILS_TIMER) $(CORPUS) \
		$(BUILD)/bench-tails.json

checks: $(TAILS_TIMER)

# `make bench-host-share`: yolov8n from a 1080p frame to boxes, beside OpenCV and XNNPACK.

HOST_SHARE := $(BUILD)/tests/bench/tails/libshare.so

$(BUILD)/obj/tests/bench/tails/share.o: private CXX += -fPIC
$(BUILD)/obj/tests/bench/tails/share.o: tests/bench/tails/share.cpp tests/oracle/opencv/peer.hpp \
		$(wildcard lib/include/neutron/*.h)
	$(compile_with_opencv)

$(HOST_SHARE): $(BUILD)/obj/tests/bench/tails/share.o $(RUNNER_STATIC) $(LIBNEUTRON_STATIC)
	$(call link,-shared $(OPENCV_LIBS) $(RUNNER_LIBS) $(LIBNEUTRON_LIBS))

.PHONY: bench-host-share
bench-host-share: $(HOST_SHARE)
	$(if $(CORPUS),,$(error bench-host-share needs a real model; set CORPUS=DIR))
	$(Q)python=$$(tools/setup/venv tests/bench/sim/requirements.txt)/bin/python && \
		"$$python" -B tests/bench/tails/share.py $< $(CORPUS) $(BUILD)/bench-host-share.json
