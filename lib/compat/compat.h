/* SPDX-License-Identifier: MIT */
#ifndef COMPAT_COMPAT_H
#define COMPAT_COMPAT_H

#include <pthread.h>

#include <neutron/NeutronDriver.h>
#include <neutron/neutron.h>

/* A tensor's place in the job buffer. */
struct place {
	void *data;
	size_t size;
};

/* What a NeutronModelHandle points to. */
struct context {
	struct context *next;
	pthread_mutex_t lock; /* ONNX Runtime may run one node from several threads */
	struct neutron_job *job;
	size_t profile_bytes; /* 0 unless the profile is to be copied out */
	uint32_t input_count;
	uint32_t output_count;
	struct place places[]; /* the inputs, then the outputs */
};

/* NULL unless @handle is prepared. */
struct context *context_find(NeutronModelHandle handle);

bool compat_option(const char *variable);

/* Encode an error, and log it if the user asked for that. @code is a negative errno. */
NeutronError compat_fail(int category, int code, const char *message);
/* The same for a result of libneutron, which may be 0. @job is optional. */
NeutronError compat_result(int code, const struct neutron_job *job,
			   const struct neutron_error *error);
NeutronError compat_bad_handle(void);

#endif
