// SPDX-License-Identifier: MIT
#include "neutronctl/recording/recording.h"

#include <ctype.h>
#include <json-c/json.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/memory.h"
#include "neutronctl/report.h"

#define MAX_LINE_BYTES (1 << 17)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define JOB_WORDS 17
#define FIRMWARE_NAME_OFFSET 16
#define BASE_CONTROL_BITS 0xfffff
#define IDLE_STATUS 0xa1

const char *const blob_names[BLOB_COUNT] = { "microcode", "weights", "kernels" };

/* Fills @bytes, with zeros after the member's own. Returns how many the member has. */
static size_t read_hex(struct json_object *line, const char *key, void *bytes, size_t size)
{
	const char *text = report_string(line, key, "");
	size_t count = 0;

	memset(bytes, 0, size);
	for (; isxdigit((uint8_t)text[0]) && isxdigit((uint8_t)text[1]); text += 2, count++) {
		if (count < size)
			((uint8_t *)bytes)[count] =
				strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	}
	return count;
}

static struct neutron_blob read_array(struct json_object *line)
{
	const size_t size = strlen(report_string(line, "array", "")) / 2;
	uint8_t *bytes = zero_alloc(size + 1, 1);

	return (struct neutron_blob){ bytes, read_hex(line, "array", bytes, size) };
}

/* A structure with 32-bit addresses lacks word 5, and may end before the rest. */
static void read_struct(struct json_object *line, struct recorded_job *job)
{
	uint32_t words[JOB_WORDS];
	const uint32_t *rest;

	job->struct_bytes = read_hex(line, "struct", words, sizeof(words));
	job->array_offset = words[0];
	job->tensor_count = words[2];
	job->base_control = words[4] & BASE_CONTROL_BITS;
	rest = &words[job->struct_bytes >= RECORDING_JOB_BYTES_D ? 6 : 5];
	if (job->struct_bytes >= 36)
		job->firmware_id = rest[0];
	if (job->struct_bytes >= 44) {
		job->inputs = (struct span){ rest[2], rest[3] };
		job->outputs = (struct span){ rest[4], rest[5] };
	}
}

static bool is_all_zero(struct neutron_blob blob)
{
	return !blob.size || (!blob.data[0] && !memcmp(blob.data, blob.data + 1, blob.size - 1));
}

/* Zeros match anywhere in a new buffer, so where they were found means nothing. */
static void read_blobs(struct json_object *line, const struct neutron_graph *graph,
		       struct recorded_job *job)
{
	const struct neutron_blob blobs[BLOB_COUNT] = {
		graph->microcode,
		{ graph->weights.data, job->microcode.weights_bytes },
		{ graph->kernels.data, job->microcode.kernels_bytes },
	};
	char key[32];

	for (size_t i = 0; i < BLOB_COUNT; i++) {
		int64_t at;

		if (is_all_zero(blobs[i]))
			continue;
		snprintf(key, sizeof(key), "%s_at", blob_names[i]);
		at = report_int(line, key);
		if (at >= 0)
			job->blobs[i].place = (struct span){ at, blobs[i].size };
		job->blobs[i].is_missing = at < 0;
		snprintf(key, sizeof(key), "%s_changed", blob_names[i]);
		job->blobs[i].changed = report_int(line, key);
	}
	/* This is the placeholder of a model without kernels. */
	if (job->microcode.kernels_bytes == 1)
		job->microcode.kernels_bytes = 0;
}

static int read_job(struct recording *recording, struct json_object *line,
		    const struct neutron_model_info *model, struct neutron_error *error)
{
	const int64_t graph = report_int(line, "graph");
	struct recorded_job *job = &recording->graphs[recording->graph_count];
	int ret;

	recording->job_count++;
	recording->unmapped_count += !report_get(line, "array");
	if (!report_get(line, "graph"))
		return 0;
	if ((uint64_t)report_int(line, "model_bytes") != model->file.size ||
	    graph >= model->graph_count)
		return failure(
			error, -EINVAL,
			"it was recorded with another model, of %lld bytes; name that one, or record again into a new file",
			(long long)report_int(line, "model_bytes"));
	recording->foreign_count += graph < 0;
	for (uint32_t i = 0; i < recording->graph_count; i++) {
		if (recording->graphs[i].graph == graph)
			return 0;
	}
	if (graph < 0 || recording->graph_count == RECORDING_MAX_GRAPHS)
		return 0;

	recording->graph_count++;
	*job = (struct recorded_job){
		.graph = graph,
		.base = report_int(line, "base"),
		.buffer_bytes = report_int(line, "buffer_bytes"),
		.array = read_array(line),
		.pid = report_int(line, "pid"),
		.fd = -1,
		.is_open = true,
	};
	read_struct(line, job);
	ret = microcode_parse(model->graphs[graph]->microcode, &job->microcode, error);
	read_blobs(line, model->graphs[graph], job);
	return ret;
}

/* What follows the entries that the job counts may be anything. */
static bool array_differs(const struct recorded_job *job, struct json_object *line)
{
	const struct neutron_blob after = read_array(line);
	const size_t size = MIN(job->array.size, (size_t)job->tensor_count * sizeof(uint32_t));
	const bool differs = after.size >= size && memcmp(after.data, job->array.data, size) != 0;

	free((void *)after.data);
	return differs;
}

static void follow_job(struct recorded_job *job, const char *event, struct json_object *line)
{
	const int64_t result = report_int(line, "result");
	uint32_t state[2];

	if (!job->is_open || job->pid != report_int(line, "pid"))
		return;
	if (!strcmp(event, "submitted") && job->fd < 0) {
		job->fd = result;
		job->refusal = result < 0 ? -(result % 4096) : 0;
		job->is_open = result >= 0;
	} else if (!strcmp(event, "state") && job->fd == report_int(line, "fd") && !result) {
		read_hex(line, "struct", state, sizeof(state));
		job->has_state = true;
		job->status = state[0];
		job->error_code = state[1] == IDLE_STATUS ? 0 : state[1];
	} else if (!strcmp(event, "closed") && job->fd == report_int(line, "fd")) {
		job->array_changed = array_differs(job, line);
		job->is_open = false;
	}
}

static int read_event(struct recording *recording, struct json_object *line,
		      const struct neutron_model_info *model, struct neutron_error *error)
{
	const char *event = report_string(line, "event", "");
	char load[FIRMWARE_NAME_OFFSET + sizeof(recording->firmware) - 1];

	if (!strcmp(event, "job"))
		return read_job(recording, line, model, error);
	recording->matmul_count += !strcmp(event, "matmul");
	if (!strcmp(event, "firmware")) {
		read_hex(line, "struct", load, sizeof(load));
		if (load[FIRMWARE_NAME_OFFSET])
			memcpy(recording->firmware, load + FIRMWARE_NAME_OFFSET,
			       sizeof(recording->firmware) - 1);
	}
	for (uint32_t i = 0; i < recording->graph_count; i++)
		follow_job(&recording->graphs[i], event, line);
	return 0;
}

static bool is_blank(const char *text, size_t length)
{
	while (length && isspace((uint8_t)text[length - 1]))
		length--;
	return !length;
}

/* NULL unless the text is a line of a recording. */
static struct json_object *parse_line(const char *text, size_t length)
{
	struct json_tokener *tokener = must_exist(json_tokener_new());
	struct json_object *line =
		length <= MAX_LINE_BYTES ? json_tokener_parse_ex(tokener, text, (int)length) : NULL;

	json_tokener_free(tokener);
	if (json_object_is_type(line, json_type_object) && report_int(line, "neutron_record") == 1)
		return line;
	json_object_put(line);
	return NULL;
}

static int explain_no_graph(const struct recording *recording, struct neutron_error *error)
{
	if (!recording->job_count)
		return failure(
			error, -ENODATA,
			"it holds no inference; check that the recorded program ran the model on the NPU, and not on the CPU");
	if (recording->unmapped_count == recording->job_count)
		return failure(
			error, -ENODATA,
			"the base of each of its jobs lies in no recorded buffer, so nothing can be compared; please send it to the maintainers");
	if (recording->foreign_count)
		return failure(
			error, -ENODATA,
			"none of its jobs runs a graph of this model; record again with NEUTRON_RECORD_MODEL set to the model that the program runs");
	return failure(
		error, -ENODATA,
		"it does not say where the weights lie; record again with NEUTRON_RECORD_MODEL set to the model");
}

int recording_read(struct recording *recording, struct neutron_blob text,
		   const struct neutron_model_info *model, struct neutron_error *error)
{
	const char *at = text.size ? (const char *)text.data : "", *end = at + text.size;
	const size_t mark = strlen(BYTE_ORDER_MARK);
	int ret = 0;

	if (text.size >= mark && !memcmp(at, BYTE_ORDER_MARK, mark))
		at += mark;
	for (size_t number = 1; !ret && at < end; number++) {
		const char *newline = memchr(at, '\n', end - at);
		const size_t length = (newline ?: end) - at;
		const bool blank = is_blank(at, length);
		struct json_object *line = blank ? NULL : parse_line(at, length);

		if (line)
			ret = read_event(recording, line, model, error);
		else if (!blank && !newline && number > 1)
			recording->is_cut = true;
		else if (!blank)
			ret = failure(
				error, -EBADMSG,
				"line %zu is not one that libneutron-record.so writes; give the file that NEUTRON_RECORD named, unchanged",
				number);
		json_object_put(line);
		at += length + !!newline;
	}
	return ret ?: recording->graph_count ? 0 : explain_no_graph(recording, error);
}

void recording_release(struct recording *recording)
{
	for (uint32_t i = 0; i < recording->graph_count; i++)
		free((void *)recording->graphs[i].array.data);
}
