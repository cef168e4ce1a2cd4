# SPDX-License-Identifier: MIT

$(BUILD)/tests/unit/format/corpus_test: private UNIT_LIBS += -ljson-c
