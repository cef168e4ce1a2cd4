// SPDX-License-Identifier: MIT
#include "neutronctl/reports/transfers.h"

#include <inttypes.h>

#include "format/transfers.h"

static void add_traffic(struct json_object *object, const struct microcode *microcode,
			uint32_t number, const struct tensor_traffic *traffic)
{
	const struct transfer_tensor tensor = transfer_tensor(microcode, number);

	report_add_string(object, "tensor", tensor_label(tensor).text);
	report_add_int(object, "bytes", tensor_group_bytes(microcode, tensor.group, tensor.index));
	report_add_int(object, "reads", traffic->reads);
	report_add_int(object, "bytes_read", (int64_t)traffic->bytes_read);
	report_add_int(object, "writes", traffic->writes);
	report_add_int(object, "bytes_written", (int64_t)traffic->bytes_written);
	report_add_int(object, "bytes_reached", (int64_t)traffic->reach);
}

void transfers_report_add(struct json_object *parent, const struct neutron_graph *graph)
{
	struct json_object *object, *tensors;
	struct transfer_summary summary;
	struct microcode microcode;
	bool known;

	if (microcode_parse(graph->microcode, &microcode, NULL) || !microcode.transfers.size) {
		report_add_null(parent, "transfers");
		return;
	}
	known = transfers_summarise(&microcode, &summary);
	object = report_add_object(parent, "transfers");
	report_add_bool(object, "checked", known && !summary.unchecked);
	report_add_int(object, "records", summary.records);
	report_add_int(object, "unchecked_records", summary.unchecked);
	tensors = report_add_array(object, "tensors");
	for (uint32_t n = 0; known && n < transfer_tensor_count(&microcode); n++)
		add_traffic(report_add_object(tensors, NULL), &microcode, n, &summary.tensors[n]);
}

void transfers_report_print(struct json_object *parent)
{
	struct json_object *transfers = report_get(parent, "transfers");

	if (!transfers)
		return;
	if (!report_length(transfers, "tensors")) {
		puts("  transfers: unchecked, because their records are in an unknown form");
		return;
	}
	printf("  transfers: %" PRId64, report_int(transfers, "records"));
	if (report_bool(transfers, "checked"))
		puts(", all within their tensors");
	else
		printf(", of which %" PRId64 " are in an unknown form, unchecked and not counted\n",
		       report_int(transfers, "unchecked_records"));
	printf("    %-10s %7s %12s %7s %14s\n", "tensor", "reads", "bytes read", "writes",
	       "bytes written");
	for (size_t i = 0; i < report_length(transfers, "tensors"); i++) {
		struct json_object *row = report_element(transfers, "tensors", i);

		printf("    %-10s %7" PRId64 " %12" PRId64 " %7" PRId64 " %14" PRId64 "\n",
		       report_string(row, "tensor", ""), report_int(row, "reads"),
		       report_int(row, "bytes_read"), report_int(row, "writes"),
		       report_int(row, "bytes_written"));
	}
}
