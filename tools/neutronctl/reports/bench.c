// SPDX-License-Identifier: MIT
#include "neutronctl/reports/bench.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/util.h"
#include "neutronctl/reports/execution.h"
#include "neutronctl/stages.h"

static double milliseconds(struct json_object *object, const char *key)
{
	return report_real(object, key) * NS_PER_US / NS_PER_MS;
}

void bench_print_report(struct json_object *report)
{
	static const char *const columns[] = { "p50", "p99", "min", "max" };
	struct json_object *throughput = report_get(report, "throughput");

	printf("model       %s, with %s inputs\n", report_string(report, "model", ""),
	       report_bool(report, "random_inputs") ? "random" : "the given");
	printf("load        %.3f ms, of which %.3f ms parsing\n", milliseconds(report, "load_us"),
	       milliseconds(report, "parse_us"));
	printf("first run   %.3f ms\n\n", milliseconds(report, "first_run_us"));
	printf("latency in ms, over %" PRId64 " runs after %" PRId64 " to warm up\n  %-8s",
	       report_int(report, "runs"), report_int(report, "warmup_runs"), "stage");
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		printf(" %10s", columns[i]);

	for (enum stage stage = 0; stage <= STAGE_COUNT; stage++) {
		const char *name = stage_name(stage);

		if (!report_get(report_get(report, "latency_us"), name))
			continue;
		printf("\n  %-8s", name);
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			printf(" %10.3f",
			       milliseconds(report_get(report_get(report, "latency_us"), name),
					    columns[i]));
	}

	printf("\n\nthroughput  %.1f runs/s with %" PRId64 " in flight, over %" PRId64 " runs",
	       report_real(throughput, "per_second"), report_int(throughput, "in_flight"),
	       report_int(throughput, "runs"));
	if (report_get(throughput, "npu_busy_percent"))
		printf("; NPU %.0f%% busy", report_real(throughput, "npu_busy_percent"));
	printf("\n\n");
	execution_print_description(report);
	if (!strcmp(report_string(report, "target", ""), COMPILE_TARGET))
		puts("this NPU is virtual: its times say nothing about silicon");
}
