/* SPDX-License-Identifier: MIT */
/* The tensors among a method's values: their data, and the addresses that they share. */
#ifndef IR_PTE_VALUES_H
#define IR_PTE_VALUES_H

#include "ir/pte/dataflow.h"

/* An address in planned memory. */
struct place {
	uint32_t tensor_count;
	bool overlapped; /* by a tensor that starts elsewhere */
	int32_t occupant; /* the tensor that was last put there */
};

/* Add a tensor to the graph for each of them. */
int values_read_tensors(struct dataflow *flow, struct neutron_error *error);

/* Each tensor's place; NULL for one that is empty or not planned. NULL when out of memory. */
struct place **values_find_places(const struct dataflow *flow);

/* Whether it is a buffer that the runtime initialises, or that an application can ask for. */
bool values_is_declared_state(const struct flow_tensor *tensor);

/* Tensors of any scalar type; 0 for one whose type is unknown. */
uint64_t values_tensor_bytes(const struct pte_tensor *tensor);

/* Whether the tensor's data is in a constant buffer of this file. */
bool values_is_constant(const struct pte_tensor *tensor);

/* The first @bytes of a constant buffer. */
int values_constant_data(const struct pte_program *program, uint32_t buffer, uint64_t bytes,
			 const uint8_t **data, struct neutron_error *error);

/* The items of a list that are other values, or none. One may be -1, for None. */
struct fb_vector values_list_items(struct pte_value value);
int64_t values_list_item(struct fb_vector items, uint32_t index);

#endif
