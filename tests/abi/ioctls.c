// SPDX-License-Identifier: MIT
/* Compiles only while the uAPI headers agree with every line of the record. */

#include <stddef.h>

#include <drm/neutron_accel.h>
#include <misc/neutron_virt.h>

/* A structure may grow at its end, and its size is part of an ioctl's number. */
#define SIZE(type, bytes) \
	_Static_assert(sizeof(struct type) >= (bytes), "ABI break: struct " #type " shrank");
#define IOCTL(name, number) \
	_Static_assert(!(((name) ^ (number)) & ~IOCSIZE_MASK), "ABI break: " #name " changed");
#define FIELD(type, field, offset, bytes)                                    \
	_Static_assert(offsetof(struct type, field) == (offset) &&           \
			       sizeof(((struct type *)0)->field) == (bytes), \
		       "ABI break: " #type "." #field " moved or changed size");
#define VALUE(name, value) _Static_assert((name) == (value), "ABI break: " #name " changed");

#include "ioctls.record"
