# SPDX-License-Identifier: MIT
# `make check-opencv`: frames and boxes against OpenCV. It needs `tools/setup/install opencv`.

OPENCV_CHECK := $(BUILD)/tests/oracle/opencv/check
OPENCV_LIBS := -lopencv_dnn -lopencv_imgproc -lopencv_core -lstdc++
OPENCV_PEER := tests/oracle/opencv/peer.hpp $(wildcard lib/include/neutron/*.h)

# A recipe that compiles C++ which may include peer.hpp.
define compile_with_opencv
$(call say,CXX)
@mkdir -p $(@D)
$(Q)$(CXX) -std=c++17 -isystem /usr/include/opencv4 -Ilib/include -Itests -Wall -O2 -c -o $@ $<
endef

$(BUILD)/obj/tests/oracle/opencv/check.o: tests/oracle/opencv/check.cpp $(OPENCV_PEER)
	$(compile_with_opencv)

$(OPENCV_CHECK): $(BUILD)/obj/tests/oracle/opencv/check.o $(LIBINTERNAL)
	$(call link,$(OPENCV_LIBS) -lstb $(FRAME_LIBS) $(LIBNEUTRON_LIBS))

.PHONY: check-opencv
check-opencv: $(OPENCV_CHECK)
	$(Q)$< tests/e2e/files/photograph.jpg $(CORPUS)
