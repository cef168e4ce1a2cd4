# SPDX-License-Identifier: GPL-2.0-only

subdir-ccflags-y += -I$(src)/uapi

obj-m += $(patsubst $(src)/%Kbuild,%,$(wildcard $(src)/kernel/*/Kbuild))

# Stable kernels backport DRM changes, so neutron_compat.h goes by what the headers say.
# $(call neutron-probe,MACRO,HEADER,PATTERN)
neutron-probe = $(shell grep -qsE '$(3)' $(srctree)/include/$(2) && echo -DNEUTRON_HAVE_$(1))

neutron-features := \
	$(call neutron-probe,SCHED_INIT_ARGS,drm/gpu_scheduler.h,^struct drm_sched_init_args) \
	$(call neutron-probe,SCHED_NUM_RQS,drm/gpu_scheduler.h,u32[[:space:]]+num_rqs;) \
	$(call neutron-probe,SCHED_CLIENT_ID,drm/gpu_scheduler.h,u64 drm_client_id) \
	$(call neutron-probe,ATTACH_OLD_DOMAIN,linux/iommu.h,attach_dev.*dev[[:punct:]]$$) \
	$(call neutron-probe,BARE_NAMESPACES,linux/module.h,import_ns. __stringify)

subdir-ccflags-y += $(neutron-features)
