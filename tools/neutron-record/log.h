/* SPDX-License-Identifier: MIT */
/* The recording: one JSON object on each line, appended to the file that $NEUTRON_RECORD names. */
#ifndef RECORD_LOG_H
#define RECORD_LOG_H

#include <stdbool.h>
#include <stdint.h>

#include <neutron/model.h>

/* The caller keeps other threads out from log_begin() to log_end(). */
void log_begin(const char *event);
void log_number(const char *key, int64_t value);
void log_bytes(const char *key, struct neutron_blob bytes);
void log_end(void);

void log_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
