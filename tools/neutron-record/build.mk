# SPDX-License-Identifier: MIT
# The recorder is preloaded into other programs, so it exports nothing but the calls that it wraps.

LIBRECORD := $(BUILD)/lib/libneutron-record.so
ALL += $(LIBRECORD)

$(LIBRECORD): private SHARED_FLAGS := -shared -Wl,--version-script=tools/neutron-record/record.map
$(LIBRECORD): $(call objects,$(wildcard tools/neutron-record/*.c)) $(LIBINTERNAL) \
		tools/neutron-record/record.map
	$(call link,$(SHARED_FLAGS) -ldl -lm -pthread)
