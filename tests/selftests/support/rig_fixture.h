/* SPDX-License-Identifier: MIT */
/* Fixtures whose self->rig is a &struct rig. */
#ifndef SUPPORT_RIG_FIXTURE_H
#define SUPPORT_RIG_FIXTURE_H

#include "support/dmabuf.h"
#include "support/fixture.h"
#include "support/rig.h"

/* clang-format off */
#define RIG_FIXTURE_WITH(name, board_flags)                                              \
	FIXTURE_SETUP(name) { ASSERT_EQ(0, rig_create(&self->rig, board_flags)); }       \
	FIXTURE_TEARDOWN(name) { EXPECT_EQ(0, rig_destroy(&self->rig)); }                \
	struct rig

#define RIG_FIXTURE(name)                  \
	FIXTURE(name) { struct rig rig; }; \
	RIG_FIXTURE_WITH(name, 0)

/* Each test runs with an IOMMU and without one; variant->board says which. */
#define RIG_FIXTURE_ON_BOTH_BOARDS(name)                                        \
	FIXTURE(name) { struct rig rig; };                                      \
	FIXTURE_VARIANT(name) { uint32_t board; };                              \
	FIXTURE_VARIANT_ADD(name, iommu) { 0 };                                 \
	FIXTURE_VARIANT_ADD(name, contiguous) { NEUTRON_VIRT_PLUG_NO_IOMMU };   \
	RIG_FIXTURE_WITH(name, variant->board)
/* clang-format on */

#endif
