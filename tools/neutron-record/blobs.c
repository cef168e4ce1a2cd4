// SPDX-License-Identifier: MIT
#include "blobs.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "log.h"

#define ANCHORS 16
#define ANCHOR_BYTES 32

/* The place where a blob fits best so far. It is found if fewer than half of its bytes differ. */
struct match {
	bool found;
	size_t offset;
	size_t differing;
};

static const struct neutron_model_info *model_info(void)
{
	static struct neutron_model *model;
	static bool was_tried;
	const char *path = secure_getenv("NEUTRON_RECORD_MODEL");
	struct neutron_error error;

	if (!was_tried && path && neutron_model_open(path, NULL, &model, &error))
		log_warn("NEUTRON_RECORD_MODEL: %s", error.message);
	was_tried = true;
	return model ? neutron_model_get_info(model) : NULL;
}

static bool is_exact(const struct match *match)
{
	return match->found && !match->differing;
}

static void try_place(struct match *best, struct neutron_blob buffer, struct neutron_blob blob,
		      size_t offset)
{
	const size_t to_beat = best->found ? best->differing : (blob.size + 1) / 2;
	size_t differing = 0;

	if (offset > buffer.size || blob.size > buffer.size - offset)
		return;
	for (size_t i = 0; i < blob.size && differing < to_beat; i++)
		differing += buffer.data[offset + i] != blob.data[i];
	if (differing < to_beat)
		*best = (struct match){ true, offset, differing };
}

/*
 * Where a word of the array points comes first, since the same bytes may lie in several places.
 * Failing that, pieces of the blob are searched for, which finds one that was patched too.
 */
static struct match find_blob(const struct job_view *job, struct neutron_blob blob)
{
	const struct neutron_blob buffer = job->buffer;
	const size_t piece = MIN(blob.size, ANCHOR_BYTES);
	struct match best = { 0 };

	for (size_t at = 0; at + sizeof(uint32_t) <= job->array.size; at += sizeof(uint32_t)) {
		const uint32_t word = load_u32(job->array.data + at);

		try_place(&best, buffer, blob, word);
		try_place(&best, buffer, blob, word - (uint32_t)job->address);
	}
	for (size_t i = 0; piece && i < ANCHORS && !is_exact(&best); i++) {
		const size_t start = (blob.size - piece) / ANCHORS * i;
		const uint8_t *place = memmem(buffer.data, buffer.size, blob.data + start, piece);

		if (place && (size_t)(place - buffer.data) >= start)
			try_place(&best, buffer, blob, place - buffer.data - start);
	}
	return best;
}

/* Graphs that have the same microcode are told apart by their weights. -1 if none fits. */
static int find_graph(const struct job_view *job, const struct neutron_model_info *info,
		      struct match *microcode)
{
	int best = -1;

	for (uint32_t i = 0; i < info->graph_count; i++) {
		struct match match = { 0 }, weights;

		try_place(&match, job->buffer, info->graphs[i]->microcode, job->microcode_offset);
		if (!match.found || (best >= 0 && match.differing > microcode->differing))
			continue;
		if (best >= 0 && match.differing == microcode->differing) {
			weights = find_blob(job, info->graphs[i]->weights);
			if (!is_exact(&weights))
				continue;
		}
		best = (int)i;
		*microcode = match;
	}
	return best;
}

static void log_match(const char *blob, struct match match)
{
	char key[32];

	snprintf(key, sizeof(key), "%s_at", blob);
	log_number(key, match.found ? (int64_t)match.offset : -1);
	snprintf(key, sizeof(key), "%s_changed", blob);
	log_number(key, (int64_t)match.differing);
}

void log_blobs(const struct job_view *job)
{
	const struct neutron_model_info *info = model_info();
	struct match microcode = { 0 };
	int graph;

	if (!info)
		return;
	graph = find_graph(job, info, &microcode);
	log_number("model_bytes", (int64_t)info->file.size);
	log_number("graph", graph);
	if (graph < 0)
		return;
	log_match("microcode", microcode);
	log_match("weights", find_blob(job, info->graphs[graph]->weights));
	log_match("kernels", find_blob(job, info->graphs[graph]->kernels));
}
