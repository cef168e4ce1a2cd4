// SPDX-License-Identifier: MIT
#include "neutronctl/recording/differences.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/util.h"
#include "neutronctl/amounts.h"
#include "neutronctl/memory.h"
#include "neutronctl/recording/array_format.h"

/* What libneutron puts into the low bits of the base: LIMITMB 0x1ff. */
#define OUR_BASE_CONTROL 0x1ff00
#define LIMITMB_SHIFT 8
#define STATUS_DONE 2
#define SHOWN_WORDS 24

#define SET_THE_ORDER "set NEUTRON_TENSOR_ORDER"

struct findings {
	struct json_object *differences, *notes;
	bool mendable;
	bool needs_order;
};

struct order_text {
	char text[96];
};

/* With a NULL @remedy, no setting mends it. Only the first graph to differ in a way is listed. */
__attribute__((format(printf, 4, 5))) static void
differ(struct findings *findings, const char *what, const char *remedy, const char *format, ...)
{
	struct json_object *difference;
	va_list args;
	char *text;

	for (size_t i = 0; i < report_length(findings->differences, NULL); i++) {
		if (!strcmp(report_string(report_element(findings->differences, NULL, i), "what",
					  ""),
			    what))
			return;
	}
	va_start(args, format);
	text = vformat_alloc(format, args);
	va_end(args);
	difference = report_add_object(findings->differences, NULL);
	report_add_string(difference, "what", what);
	report_add_string(difference, "text", text);
	report_add_string(difference, "remedy", remedy);
	findings->mendable &= remedy != NULL;
	free(text);
}

static struct order_text groups_text(const struct tensor_array *array)
{
	struct order_text result = { "" };
	size_t length = 0;

	for (int entry = 0; entry < (int)array->entry_count; entry++) {
		for (enum tensor_group group = 0; group < TENSOR_GROUP_COUNT; group++) {
			if (array->first_entry[group] == entry)
				length += sprintf(result.text + length, "%s%s", length ? "," : "",
						  tensor_group_name(group));
		}
	}
	return result;
}

static struct order_text setting_text(const struct recording *recording,
				      const struct tensor_order *order)
{
	const struct tensor_array array =
		tensor_array_describe(order, &recording->graphs[0].microcode);
	struct order_text result = groups_text(&array);

	if (order->entry_bytes != TENSOR_ARRAY_ENTRY_BYTES)
		sprintf(strchr(result.text, 0), ",entry=%u", order->entry_bytes);
	if (order->extra_count)
		sprintf(strchr(result.text, 0), ",count=%+d", order->extra_count);
	return result;
}

static void compare_array(struct findings *findings, const struct recorded_job *job,
			  const struct array_format *format, const struct tensor_order *order)
{
	const struct tensor_array theirs = tensor_array_describe(&format->order, &job->microcode);
	const struct tensor_array ours = tensor_array_describe(order, &job->microcode);
	const bool same_order =
		!memcmp(theirs.first_entry, ours.first_entry, sizeof(ours.first_entry));

	if (!same_order)
		differ(findings, "order", SET_THE_ORDER,
		       "The recorded tensor array lists %s; ours lists %s.",
		       groups_text(&theirs).text, groups_text(&ours).text);
	if (theirs.entry_bytes != ours.entry_bytes)
		differ(findings, "entry_width", SET_THE_ORDER,
		       "A recorded entry has %u bytes; ours has %u.", theirs.entry_bytes,
		       ours.entry_bytes);
	if (theirs.tensor_count != ours.tensor_count)
		differ(findings, "count", SET_THE_ORDER,
		       "The recorded job of graph %u counts %u tensors; ours counts %u.",
		       job->graph, theirs.tensor_count, ours.tensor_count);
	findings->needs_order |= !same_order || theirs.entry_bytes != ours.entry_bytes ||
				 theirs.tensor_count != ours.tensor_count;

	if (format->holds_addresses)
		differ(findings, "addresses", NULL,
		       "The recorded entries are device addresses; ours are offsets from the buffer's start.");
	if (format->has_more_in_entries)
		differ(findings, "entry_contents", NULL,
		       "The recorded entries hold more than a tensor's place; in ours, the rest is zero.");
	if (theirs.first_entry[TENSOR_GROUP_WEIGHTS] < 0 && job->microcode.weights_bytes)
		differ(findings, "weights_entry", NULL,
		       "No recorded entry points at the weights, so the firmware finds them in another way.");
}

static void show_unknown_array(struct findings *findings, const struct recorded_job *job)
{
	char words[SHOWN_WORDS * sizeof(" ffffffff")] = "";

	for (size_t i = 0; i < MIN(job->array.size / sizeof(uint32_t), SHOWN_WORDS); i++)
		sprintf(strchr(words, 0), " %x", load_u32(job->array.data + i * sizeof(uint32_t)));
	differ(findings, "array", NULL,
	       "No order, entry width and count explain the recorded tensor array. For graph %u it counts %u tensors and begins, in hexadecimal words:%s.",
	       job->graph, job->tensor_count, words);
}

static void compare_base(struct findings *findings, const struct recorded_job *job)
{
	const bool is_limit = !(job->base_control & ~OUR_BASE_CONTROL);
	char remedy[96];

	if (job->base_control == OUR_BASE_CONTROL)
		return;
	snprintf(remedy, sizeof(remedy),
		 "with our driver, load it with limit_mb=%u; /dev/neutron0 has no such setting",
		 job->base_control >> LIMITMB_SHIFT);
	differ(findings, "base", is_limit ? remedy : NULL,
	       "The low bits of the recorded base address, which hold LIMITMB, are 0x%x; ours are 0x%x.",
	       job->base_control, OUR_BASE_CONTROL);
}

static void compare_job(struct findings *findings, const struct recorded_job *job)
{
	const uint32_t bytes = job->struct_bytes;

	if (bytes != RECORDING_JOB_BYTES_D)
		differ(findings, "generation", NULL,
		       "The recorded job has %u bytes, which is %s of NXP's kernel; libneutron needs generation D, with %u, so the board needs a newer image.",
		       bytes,
		       bytes == 28		     ? "generation A" :
		       bytes == 36		     ? "generation B" :
		       bytes < RECORDING_JOB_BYTES_D ? "generation C" :
						       "a later generation",
		       RECORDING_JOB_BYTES_D);
	compare_base(findings, job);
	if (job->firmware_id)
		differ(findings, "firmware_id", NULL,
		       "The recorded job asks for firmware %u; ours asks for the standard one, 0.",
		       job->firmware_id);
	for (size_t i = 0; i < BLOB_COUNT; i++) {
		if (job->blobs[i].is_missing)
			differ(findings, blob_names[i], NULL,
			       "The recorded buffer does not hold the %s of graph %u in any form like the file's.",
			       blob_names[i], job->graph);
		else if (job->blobs[i].changed)
			differ(findings, blob_names[i], NULL,
			       "The recorded program changed %" PRIu64
			       " byte%s in the %s of graph %u; we change none.",
			       job->blobs[i].changed, plural(job->blobs[i].changed), blob_names[i],
			       job->graph);
	}
}

static void note_outcome(struct json_object *notes, const struct recorded_job *job)
{
	if (job->refusal)
		report_add_format(notes, NULL,
				  "The kernel refused the recorded job of graph %u: %s.",
				  job->graph, strerror((int)job->refusal));
	else if (job->has_state && (job->status != STATUS_DONE || job->error_code))
		report_add_format(
			notes, NULL,
			"The recorded job of graph %u did not succeed (status %u, error code 0x%x), so it may be no example to follow.",
			job->graph, job->status, job->error_code);
	if (job->array_changed)
		report_add_format(
			notes, NULL,
			"The tensor array of graph %u had changed when its job was closed; we write ours once and reuse it.",
			job->graph);
}

static void note_the_rest(struct json_object *notes, const struct recording *recording)
{
	if (recording->firmware[0])
		report_add_format(notes, NULL,
				  "The recorded program loads the firmware \"%s\" by name.",
				  recording->firmware);
	if (recording->matmul_count)
		report_add_format(notes, NULL,
				  "%" PRIu64 " matmul job%s not compared; libneutron submits none.",
				  recording->matmul_count,
				  recording->matmul_count == 1 ? " is" : "s are");
	if (recording->foreign_count || recording->unmapped_count)
		report_add_string(
			notes, NULL,
			"Some recorded jobs run no graph of this model, and are not compared.");
	if (recording->is_cut)
		report_add_string(notes, NULL,
				  "The recording ends in the middle of a line, which is left out.");
}

void differences_add(struct json_object *report, const struct recording *recording,
		     const struct tensor_order *ours)
{
	struct findings findings = {
		.differences = report_add_array(report, "differences"),
		.notes = report_add_array(report, "notes"),
		.mendable = true,
	};
	struct array_format format;
	const bool is_understood = array_format_find(recording, ours, &format);

	if (!is_understood)
		show_unknown_array(&findings, &recording->graphs[0]);
	else if (format.is_ambiguous)
		report_add_string(
			findings.notes, NULL,
			"More than one order fits the recording, so compare the outputs as well, or record a model whose tensors differ more in size.");
	for (uint32_t i = 0; i < recording->graph_count; i++) {
		if (is_understood)
			compare_array(&findings, &recording->graphs[i], &format, ours);
		compare_job(&findings, &recording->graphs[i]);
		note_outcome(findings.notes, &recording->graphs[i]);
	}
	note_the_rest(findings.notes, recording);

	report_add_bool(report, "same", !report_length(findings.differences, NULL));
	report_add_bool(report, "mendable", findings.mendable);
	report_add_string(report, "setting",
			  findings.needs_order ? setting_text(recording, &format.order).text :
						 NULL);
}
