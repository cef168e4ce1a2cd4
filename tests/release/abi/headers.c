// SPDX-License-Identifier: MIT
/* Compiles only while the installed headers agree with every line of the records. */

#include <stddef.h>

#include <drm/neutron_accel.h>
#include <misc/neutron_virt.h>
#include <neutron/NeutronDriver.h>
#include <neutron/neutron.h>
#include <neutron/results.h>
#include <neutron/runner.h>

#define SIZE(type, bytes) \
	_Static_assert(sizeof(struct type) >= (bytes), "ABI break: struct " #type " shrank");
#define FIELD(type, field, offset, bytes)                                    \
	_Static_assert(offsetof(struct type, field) == (offset) &&           \
			       sizeof(((struct type *)0)->field) == (bytes), \
		       "ABI break: " #type "." #field " moved or changed size");
#define VALUE(name, value) \
	_Static_assert((name) == (typeof(name))(value), "ABI break: " #name " changed");
#define FUNCTION(name, type)                                             \
	_Static_assert(__builtin_types_compatible_p(typeof(name), type), \
		       "ABI break: " #name " changed its type");

/* A structure's size is part of its ioctl's number. Only DRM dispatches without it. */
#define IGNORED_BITS(number) (_IOC_TYPE(number) == DRM_IOCTL_BASE ? IOCSIZE_MASK : 0)
#define IOCTL(name, number)                                            \
	_Static_assert(!(((name) ^ (number)) & ~IGNORED_BITS(number)), \
		       "ABI break: " #name " changed");

#include "ioctls.record"
#include "library.record"
