/* SPDX-License-Identifier: MIT */
/*
 * The records in i.MX 95 microcode that say which bytes of which tensor each DDR transfer moves.
 * They are untrusted, and no security check: a job's own code can start other transfers.
 */
#ifndef FORMAT_TRANSFERS_H
#define FORMAT_TRANSFERS_H

#include "format/limits.h"
#include "format/microcode.h"
#include "format/tensor_array.h"

/* A record names the inputs, the weights, the outputs, the kernels or the scratch memory. */
#define TRANSFER_MAX_TENSORS (2 * LIMIT_GRAPH_TENSORS + 3)

struct transfer_tensor {
	enum tensor_group group;
	uint32_t index; /* within the group */
};

struct transfer_record {
	bool known; /* if not, the rest means nothing */
	bool write;
	uint32_t number; /* of its tensor, for transfer_tensor() */
	uint32_t offset;
	uint32_t bytes;
};

struct transfer_reader {
	const struct microcode *microcode;
	struct neutron_blob rest; /* the chunks to come */
	const uint8_t *program;
	uint32_t read_stream_bytes;
	uint32_t write_stream_bytes;
	struct neutron_blob records; /* those left in this chunk */
};

/* The known transfers of one tensor. */
struct tensor_traffic {
	uint32_t reads, writes;
	uint64_t bytes_read, bytes_written;
	uint64_t reach; /* the end of the furthest one */
};

struct transfer_summary {
	uint32_t records;
	uint32_t unchecked; /* of them, those whose form is not known */
	struct tensor_traffic tensors[TRANSFER_MAX_TENSORS];
};

struct tensor_label {
	char text[24];
};

uint32_t transfer_tensor_count(const struct microcode *microcode);
struct transfer_tensor transfer_tensor(const struct microcode *microcode, uint32_t number);
/* Such as "output 2" or "weights". */
struct tensor_label tensor_label(struct transfer_tensor tensor);

/* False if there is no section of records in a form that we know. It then reads as empty. */
bool transfers_open(const struct microcode *microcode, struct transfer_reader *reader);
bool transfers_next(struct transfer_reader *reader, struct transfer_record *record);

/* Returns as transfers_open(). */
bool transfers_summarise(const struct microcode *microcode, struct transfer_summary *summary);

/* -EBADMSG if a known transfer passes the end of its tensor, or writes one that is read-only. */
int transfers_check(const struct microcode *microcode, struct neutron_error *error);

#endif
