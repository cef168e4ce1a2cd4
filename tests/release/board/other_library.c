// SPDX-License-Identifier: MIT
/*
 * Linked with the drop-in's objects, this makes a library that plays NXP's for the board kit: one
 * that needs no libneutron.so, and whose tensor order the test can choose.
 */
#include <stdlib.h>

static __attribute__((constructor)) void choose_order(void)
{
	setenv("NEUTRON_TENSOR_ORDER", getenv("THEIR_ORDER") ?: "", 1);
}
