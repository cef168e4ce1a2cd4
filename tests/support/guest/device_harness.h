/* SPDX-License-Identifier: MIT */
/* Fixtures whose self->rig is a &struct device_fixture. */
#ifndef SUPPORT_DEVICE_HARNESS_H
#define SUPPORT_DEVICE_HARNESS_H

#include "support/guest/dmabuf.h"
#include "support/guest/fixture.h"
#include "support/guest/device_fixture.h"

/* clang-format off */
#define DEVICE_FIXTURE_WITH(name, board_flags)                                              \
	FIXTURE_SETUP(name) { ASSERT_EQ(0, device_fixture_create(&self->rig, board_flags)); }       \
	FIXTURE_TEARDOWN(name) { EXPECT_EQ(0, device_fixture_destroy(&self->rig)); }                \
	struct device_fixture

#define DEVICE_FIXTURE(name)                  \
	FIXTURE(name) { struct device_fixture rig; }; \
	DEVICE_FIXTURE_WITH(name, 0)

/* Each test runs with an IOMMU and without one; variant->board says which. */
#define DEVICE_FIXTURE_ON_BOTH_BOARDS(name)                                        \
	FIXTURE(name) { struct device_fixture rig; };                                      \
	FIXTURE_VARIANT(name) { uint32_t board; };                              \
	FIXTURE_VARIANT_ADD(name, iommu) { 0 };                                 \
	FIXTURE_VARIANT_ADD(name, contiguous) { NEUTRON_VIRT_PLUG_NO_IOMMU };   \
	DEVICE_FIXTURE_WITH(name, variant->board)
/* clang-format on */

#endif
