// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compat/compat.h"

#define NAME_IN(names, index)                                                             \
	((char *)((size_t)(index) < sizeof(names) / sizeof((names)[0]) ? (names)[index] : \
									 "UNKNOWN"))

char *getNeutronErrorComponent(NeutronError error)
{
	static const char *const names[] = { "NONE", "LIBRARY", "FIRMWARE", "DRIVER" };

	return NAME_IN(names, GET_ERROR_COMPONENT(error));
}

char *getNeutronErrorCategory(NeutronError error)
{
	static const char *const driver[] = {
		"GENERIC",   "UNSUPPORTED",    "UCODE",	       "INVALID",	"BAD_HANDLE",
		"NO_MEMORY", "INTERNAL_FAULT", "UNKNOWN_ARCH", "TRACE_NOT_RUN", "TIMEOUT",
	};
	static const char *const firmware[] = {
		"GENERIC", "UCODE", "BUFFER_OVERFLOW", "NULL_POINTER", "INTR_ERROR", "DMAPI_ERROR",
	};

	if (GET_ERROR_COMPONENT(error) == ERROR_COMPONENT_DRIVER)
		return NAME_IN(driver, GET_ERROR_CATEGORY(error));
	if (GET_ERROR_COMPONENT(error) == ERROR_COMPONENT_FIRMWARE)
		return NAME_IN(firmware, GET_ERROR_CATEGORY(error));
	return error ? "UNKNOWN" : "NONE";
}

bool compat_option(const char *variable)
{
	const char *value = secure_getenv(variable);

	return value && *value && strcmp(value, "0") != 0;
}

/* The API has no room for a message, so this is the only way to see one. */
static void log_message(const char *message)
{
	if (compat_option("NEUTRON_COMPAT_LOG"))
		fprintf(stderr, "libNeutronDriver: %s\n", message);
}

NeutronError compat_fail(int category, int code, const char *message)
{
	log_message(message);
	return GEN_NEUTRON_DRIVER_ERROR(category, -code);
}

NeutronError compat_bad_handle(void)
{
	return compat_fail(ERROR_CATEGORY_DRIVER_BAD_HANDLE, -EBADF,
			   "the handle is not a prepared model");
}

static int category_of(int code)
{
	switch (-code) {
	case EBADMSG:
	case ENOEXEC:
		return ERROR_CATEGORY_DRIVER_UCODE;
	case ECHILD:
		return ERROR_CATEGORY_DRIVER_BAD_HANDLE;
	case EINVAL:
	case EBUSY:
		return ERROR_CATEGORY_DRIVER_INVALID;
	case ENOMEM:
	case E2BIG:
		return ERROR_CATEGORY_DRIVER_NO_MEMORY;
	case EFAULT:
	case EIO:
		return ERROR_CATEGORY_DRIVER_INTERNAL_FAULT;
	case ENOTTY:
		return ERROR_CATEGORY_DRIVER_UNKNOWN_ARCH;
	case ETIMEDOUT:
		return ERROR_CATEGORY_DRIVER_TIMEOUT;
	default:
		return ERROR_CATEGORY_DRIVER_GENERIC;
	}
}

NeutronError compat_result(int code, const struct neutron_job *job,
			   const struct neutron_error *error)
{
	uint32_t firmware_code;

	if (!code)
		return ENONE;
	if (code != -EREMOTEIO || !job)
		return compat_fail(category_of(code), code, error->message);

	log_message(error->message);
	firmware_code = neutron_job_get_firmware_error(job);
	if (firmware_code <= INT32_MAX && GET_ERROR_COMPONENT(firmware_code))
		return (NeutronError)firmware_code;
	return GEN_NEUTRON_ERROR(ERROR_COMPONENT_FIRMWARE, ERROR_CATEGORY_FW_GENERIC,
				 firmware_code);
}
