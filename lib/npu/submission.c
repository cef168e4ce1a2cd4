// SPDX-License-Identifier: MIT
#include "base/error.h"
#include "base/util.h"
#include "npu/backend/backend.h"

/* NXP's error encoding. */
#define COMPONENT(code) ((code)&0x7)
#define CATEGORY(code) ((code) >> 3 & 0x1f)
#define COMPONENT_FIRMWARE 2

int submission_timed_out(struct submission *submission)
{
	return failure(
		&submission->failure, -ETIMEDOUT,
		"the job timed out: it was stopped after %u ms; raise the timeout if the model needs longer",
		submission->timeout_ms);
}

int submission_finds_no_room(const struct neutron_device *device, struct neutron_error *error)
{
	return failure(error, -EAGAIN, "the queue of %s is full; wait for a job first",
		       device->name);
}

static const char *firmware_category(uint32_t code)
{
	static const char *const categories[] = {
		"generic error",
		"microcode error; the model must be converted for this firmware's target and release",
		"buffer overflow",
		"null pointer",
		"interrupt error",
		"data mover error",
	};

	if (COMPONENT(code) != COMPONENT_FIRMWARE || CATEGORY(code) >= ARRAY_SIZE(categories))
		return "unknown category";
	return categories[CATEGORY(code)];
}

int submission_refused(struct submission *submission, uint32_t firmware_code, const char *detail)
{
	submission->firmware_code = firmware_code;
	return failure(&submission->failure, -EREMOTEIO,
		       "the firmware failed the job with code 0x%x: %s", firmware_code,
		       detail ?: firmware_category(firmware_code));
}
