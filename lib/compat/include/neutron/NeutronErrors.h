/* SPDX-License-Identifier: MIT */
/* The error codes of the libNeutronDriver API. The names and values are NXP's. */
#ifndef NEUTRON_ERRORS_H
#define NEUTRON_ERRORS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bits 2:0 are the component, 7:3 the category and 30:8 a code: here, a driver error's errno. */
typedef int32_t NeutronError;

#define ENONE 0

typedef enum ERROR_COMPONENT_ID {
	ERROR_COMPONENT_LIBRARY = 1,
	ERROR_COMPONENT_FIRMWARE = 2,
	ERROR_COMPONENT_DRIVER = 3,
} ERROR_COMPONENT_ID;

typedef enum ERROR_CATEGORY_DRIVER {
	ERROR_CATEGORY_DRIVER_GENERIC,
	ERROR_CATEGORY_DRIVER_UNSUPPORTED,
	ERROR_CATEGORY_DRIVER_UCODE,
	ERROR_CATEGORY_DRIVER_INVALID,
	ERROR_CATEGORY_DRIVER_BAD_HANDLE,
	ERROR_CATEGORY_DRIVER_NO_MEMORY,
	ERROR_CATEGORY_DRIVER_INTERNAL_FAULT,
	ERROR_CATEGORY_DRIVER_UNKNOWN_ARCH,
	ERROR_CATEGORY_DRIVER_TRACE_NOT_RUN,
	ERROR_CATEGORY_DRIVER_TIMEOUT,
} ERROR_CATEGORY_DRIVER;

typedef enum ERROR_CATEGORY_FW {
	ERROR_CATEGORY_FW_GENERIC,
	ERROR_CATEGORY_FW_UCODE,
	ERROR_CATEGORY_FW_BUFFER_OVERFLOW,
	ERROR_CATEGORY_FW_NULL_POINTER,
	ERROR_CATEGORY_FW_INTR_ERROR,
	ERROR_CATEGORY_FW_DMAPI_ERROR,
} ERROR_CATEGORY_FW;

#define GEN_NEUTRON_ERROR(component, category, code) \
	((NeutronError)((0x7 & (component)) | (0xf & (category)) << 3 | (0x7fffff & (code)) << 8))
#define GEN_NEUTRON_DRIVER_ERROR(category, code) \
	GEN_NEUTRON_ERROR(ERROR_COMPONENT_DRIVER, category, code)
#define GEN_NEUTRON_DRIVER_GENERIC_ERROR() \
	GEN_NEUTRON_DRIVER_ERROR(ERROR_CATEGORY_DRIVER_GENERIC, __LINE__)

#define GET_ERROR_COMPONENT(error) (0x7 & (error))
#define GET_ERROR_CATEGORY(error) (0x1f & (error) >> 3)
#define GET_ERROR_CODE(error) (0x7fffff & (error) >> 8)

/* Names for printing, such as "DRIVER" and "TIMEOUT". They are never NULL; do not change them. */
char *getNeutronErrorComponent(NeutronError error);
char *getNeutronErrorCategory(NeutronError error);

#ifdef __cplusplus
}
#endif

#endif
