/* SPDX-License-Identifier: MIT */
#ifndef RUNTIME_BOARD_H
#define RUNTIME_BOARD_H

#include "support/guest/npu.h"
#include "support/sim_fixture.h"

/* The NPU of the running test. */
extern struct npu npu;

/*
 * A cmocka fixture: a healthy NPU, which must have seen no protocol violation in the end. The test's
 * state is the path of its node.
 */
int board_plug(void **state);
int board_unplug(void **state);
#define BOARD_TEST(test) cmocka_unit_test_setup_teardown(test, board_plug, board_unplug)

/* The same behind the stand-in for NXP's node, of generation D. */
int board_plug_vendor(void **state);
#define VENDOR_TEST(test) cmocka_unit_test_setup_teardown(test, board_plug_vendor, board_unplug)

/* Swap the NPU for another kind. */
void board_replace(struct firmware_board board);

int count_descriptors(void);

#endif
