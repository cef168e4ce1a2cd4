/* SPDX-License-Identifier: MIT */
#ifndef COMPAT_NODE_H
#define COMPAT_NODE_H

#include <neutron/NeutronDriver.h>

#include "support/sim_fixture.h"

/* A NeutronGraph node, as a framework holds it. */
struct node {
	struct sample file;
	NeutronModelConfig config;
};

/* It takes @file over, and points $NEUTRON_DEVICE at the tests' device. */
struct node node_create(struct sample file);
void node_destroy(struct node *node);

/* Prepare a model whose blobs are freed at once. */
NeutronModelHandle prepare_sample(struct sample file, uint32_t timeout_seconds);

#define assert_none(call) assert_int_equal(call, ENONE)
/* The low byte of an error holds its component and its category. */
#define assert_error(call, low_byte) assert_int_equal((call)&0x800000ff, low_byte)

enum {
	FIRMWARE_UCODE = 0x0a,
	DRIVER_GENERIC = 0x03,
	DRIVER_UNSUPPORTED = 0x0b,
	DRIVER_UCODE = 0x13,
	DRIVER_INVALID = 0x1b,
	DRIVER_BAD_HANDLE = 0x23,
	DRIVER_NO_MEMORY = 0x2b,
	DRIVER_INTERNAL_FAULT = 0x33,
	DRIVER_UNKNOWN_ARCH = 0x3b,
	DRIVER_TIMEOUT = 0x4b,
};

#endif
