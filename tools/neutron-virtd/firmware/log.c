// SPDX-License-Identifier: MIT
/* The log ring in DTCM. Text that finds it full is dropped. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "firmware/internal.h"

#define RINGCTRL_NORMAL (LOG_SIZE / 256)
#define RINGCTRL_OUTSIDE_DTCM 0x1ffff
#define INDEX_OUTSIDE_RING 0xfff0

void log_begin(struct firmware *firmware)
{
	const bool absent = behaviour_now(firmware).log_fault == LOG_ABSENT;

	pthread_mutex_lock(&firmware->log_lock);
	firmware->log_tail = 0;
	control_set(firmware, { REG_RINGCTRL, absent ? 0 : RINGCTRL_NORMAL }, { REG_HEAD, 0 },
		    { REG_TAIL, 0 });
	pthread_mutex_unlock(&firmware->log_lock);
}

static int append(struct firmware *firmware, const char *text, size_t length)
{
	uint32_t head = 0, tail = firmware->log_tail;
	int ret;

	ret = control_read(firmware, NEUTRON_VIRT_SPACE_REGISTERS, REG_HEAD, &head, sizeof(head));
	length = MIN(length, (head - tail - 1) % LOG_SIZE);
	while (!ret && length) {
		const uint32_t part = MIN(length, LOG_SIZE - tail);

		ret = control_write(firmware, NEUTRON_VIRT_SPACE_TCM, LOG_ADDRESS + tail, text,
				    part);
		text += part;
		length -= part;
		tail = (tail + part) % LOG_SIZE;
	}
	if (ret)
		return ret;
	firmware->log_tail = tail;
	return control_set(firmware, { REG_TAIL, tail });
}

static int append_garbage(struct firmware *firmware)
{
	char garbage[LOG_SIZE];

	for (size_t i = 0; i < sizeof(garbage); i++)
		garbage[i] = (char)(i * 27);
	return append(firmware, garbage, sizeof(garbage));
}

static int append_as_told(struct firmware *firmware, const char *text, enum log_fault fault)
{
	int ret;

	if (fault == LOG_ABSENT)
		return 0;
	ret = fault == LOG_GARBAGE ? append_garbage(firmware) :
				     append(firmware, text, strlen(text));
	if (ret)
		return ret;
	switch (fault) {
	case LOG_BAD_GEOMETRY:
		return control_set(firmware, { REG_RINGCTRL, RINGCTRL_OUTSIDE_DTCM },
				   { REG_TAIL, 0xfe00 });
	case LOG_BAD_TAIL:
		return control_set(firmware, { REG_TAIL, INDEX_OUTSIDE_RING });
	case LOG_BAD_HEAD:
		return control_set(firmware, { REG_HEAD, INDEX_OUTSIDE_RING });
	default:
		return 0;
	}
}

static int print(struct firmware *firmware, const char *text)
{
	const enum log_fault fault = behaviour_now(firmware).log_fault;
	int ret;

	pthread_mutex_lock(&firmware->log_lock);
	ret = append_as_told(firmware, text, fault);
	pthread_mutex_unlock(&firmware->log_lock);
	return ret;
}

int firmware_print(struct firmware *firmware, const char *text)
{
	return firmware->up ? print(firmware, text) : -ESTALE;
}

void log_line(struct firmware *firmware, const char *format, ...)
{
	char line[NEUTRON_ERROR_MESSAGE_SIZE];
	va_list arguments;
	size_t length;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line) - 1, format, arguments);
	va_end(arguments);
	length = strlen(line);
	line[length] = '\n';
	line[length + 1] = '\0';
	print(firmware, line);
}
