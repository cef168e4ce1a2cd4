# SPDX-License-Identifier: MIT

.PHONY: demo

# These reach the script through its environment, so that no character of a path is special.
$(foreach name,MODEL INPUT LABELS OPTIONS DEVICE,$(eval unexport $(name)) \
	$(eval demo: export DEMO_$(name) := $$(value $(name))))

demo: $(BUILD)/bin/neutronctl $(if $(DEVICE),,vm-ready)
	$(Q)BUILD=$(abspath $(BUILD)) KERNEL=$(KERNEL) tools/demo/run
