/* SPDX-License-Identifier: MIT */
/* One NeutronBackend delegate on libneutron, free of ExecuTorch's C++ types. */
#ifndef EXECUTORCH_DELEGATE_H
#define EXECUTORCH_DELEGATE_H

#include <neutron/neutron.h>

#ifdef __cplusplus
extern "C" {
#endif

struct delegate;

struct delegate_argument {
	void *data;
	size_t bytes;
	enum neutron_type type;
	uint32_t rank;
	const int32_t *shape;
	const uint8_t *dim_order;
};

/* NULL if there is no memory. */
struct delegate *delegate_create(void);
void delegate_free(struct delegate *delegate);

/* A compile spec or a run-time option. Keys that mean nothing here are ignored. */
int delegate_configure(struct delegate *delegate, const char *key, const char *value, size_t size,
		       struct neutron_error *error);

/*
 * The payload is not needed after this succeeds. @argument_count is 0 while it is unknown;
 * -ENOTUNIQ then means that the payload cannot be read without it.
 */
int delegate_load(struct delegate *delegate, const void *payload, size_t size,
		  uint32_t argument_count, struct neutron_error *error);

/* How many of the call's arguments are inputs, after checking that it has the right number. */
int delegate_count_inputs(const struct delegate *delegate, size_t argument_count,
			  struct neutron_error *error);

/* Copies an input to the NPU or an output from it. @index counts the inputs, then the outputs. */
int delegate_transfer(struct delegate *delegate, uint32_t index,
		      const struct delegate_argument *argument, struct neutron_error *error);

int delegate_run(struct delegate *delegate, struct neutron_error *error);

/* The NPU's records of the latest run, valid until the next call. Returns how many there are. */
int delegate_get_profile(struct delegate *delegate, const struct neutron_profile_record **records,
			 struct neutron_error *error);

/* The node of each record in turn, if the program names them; NULL at the start and the end. */
const char *delegate_next_step_name(const struct delegate *delegate, const char *previous);

#ifdef __cplusplus
}
#endif

#endif
