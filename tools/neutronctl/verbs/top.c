// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "neutronctl/amounts.h"
#include "neutronctl/clients.h"
#include "neutronctl/memory.h"
#include "neutronctl/node.h"
#include "neutronctl/report.h"
#include "neutronctl/terminal.h"
#include "neutronctl/verbs/verbs.h"

/* The first picture on a terminal comes this soon, however long the interval. */
#define FIRST_INTERVAL_SECONDS 0.25

struct top {
	const char *only;
	double interval;
	unsigned int count;
	bool json, full_screen;
};

struct sample {
	uint64_t time;
	struct json_object *report;
	struct clients clients;
};

/* A process's clients of one device together. Time and finished jobs count since the last sample. */
struct process {
	const struct client *first;
	struct client_usage sum;
	uint64_t recent_jobs;
};

static dev_t device_number(const char *node)
{
	struct stat status;

	return stat(node, &status) || !S_ISCHR(status.st_mode) ? 0 : status.st_rdev;
}

static int no_device(const struct top *top, struct neutron_error *error)
{
	if (top->only && !strcmp(top->only, "sim"))
		return failure(
			error, -ENODEV,
			"sim lives inside each process, so there is nothing to watch; name a node");
	if (top->only)
		return failure(error, -ENODEV, "%s is not a Neutron node; see 'neutronctl list'",
			       top->only);
	return failure(error, -ENODEV,
		       "there is no Neutron device; 'neutronctl selftest' says why");
}

/* Free @sample whatever the outcome. */
static int take_sample(const struct top *top, struct sample *sample, struct neutron_error *error)
{
	struct json_object *devices;
	char **nodes;
	int count = neutron_device_list(&nodes, error), ret = 0;

	*sample = (struct sample){ .time = monotonic_ns(), .report = report_new() };
	if (count < 0)
		return count;

	devices = report_add_array(sample->report, "devices");
	for (int i = 0; i < count; i++) {
		if (top->only && device_number(top->only) != device_number(nodes[i]))
			continue;
		if (node_is_vendors(nodes[i]))
			ret = failure(
				error, -ENOTSUP,
				"NXP's driver keeps no statistics for %s, so there is nothing to watch; 'neutronctl bench' times a model there",
				nodes[i]);
		else
			node_describe(report_add_object(devices, NULL), nodes[i]);
	}
	free(nodes);
	sample->clients = clients_scan();
	if (report_length(sample->report, "devices"))
		return 0;
	return ret ?: no_device(top, error);
}

static void free_sample(struct sample *sample)
{
	report_free(sample->report);
	clients_free(&sample->clients);
}

static double percent_busy(double busy_ns, double seconds)
{
	return fmin(100, fmax(0, 100 * busy_ns / (seconds * NS_PER_SECOND)));
}

static void add_client(struct process *process, const struct client *client,
		       const struct clients *earlier)
{
	const struct client *before = clients_find(earlier, client->device, client->usage.id);
	const struct client_usage *now = &client->usage;

	process->sum.busy_ns +=
		now->busy_ns - (before ? MIN(before->usage.busy_ns, now->busy_ns) : 0);
	process->recent_jobs += now->jobs_completed - (before ? before->usage.jobs_completed : 0);
	process->sum.memory_bytes += now->memory_bytes;
	process->sum.jobs_completed += now->jobs_completed;
	process->sum.jobs_failed += now->jobs_failed;
	process->sum.jobs_queued += now->jobs_queued;
}

static int busiest_first(const void *a, const void *b)
{
	const struct process *one = a, *other = b;

	if (one->sum.busy_ns != other->sum.busy_ns)
		return one->sum.busy_ns < other->sum.busy_ns ? 1 : -1;
	return one->first->pid - other->first->pid;
}

static void add_process(struct json_object *object, const struct process *process, double seconds)
{
	report_add_int(object, "pid", process->first->pid);
	report_add_string(object, "command", process->first->command);
	report_add_real(object, "busy_percent",
			percent_busy((double)process->sum.busy_ns, seconds));
	report_add_real(object, "jobs_per_second", (double)process->recent_jobs / seconds);
	report_add_int(object, "memory_bytes", (int64_t)process->sum.memory_bytes);
	report_add_int(object, "jobs_queued", (int64_t)process->sum.jobs_queued);
	report_add_int(object, "jobs_completed", (int64_t)process->sum.jobs_completed);
	report_add_int(object, "jobs_failed", (int64_t)process->sum.jobs_failed);
}

static void add_processes(struct json_object *device, const struct clients *clients,
			  const struct clients *earlier, double seconds)
{
	struct process *processes = zero_alloc(clients->count, sizeof(*processes));
	dev_t number = device_number(report_string(device, "node", ""));
	struct json_object *list = report_add_array(device, "processes");
	size_t count = 0;

	for (size_t i = 0; i < clients->count; i++) {
		const struct client *client = &clients->all[i];

		if (client->device != number)
			continue;
		if (!count || processes[count - 1].first->pid != client->pid)
			processes[count++].first = client;
		add_client(&processes[count - 1], client, earlier);
	}

	qsort(processes, count, sizeof(*processes), busiest_first);
	for (size_t i = 0; i < count; i++)
		add_process(report_add_object(list, NULL), &processes[i], seconds);
	free(processes);
}

/* A device that is new, or was plugged in again, counts from 0. */
static double growth(struct json_object *device, struct json_object *earlier, const char *key)
{
	int64_t now = report_int(device, key);

	for (size_t i = 0; i < report_length(earlier, "devices"); i++) {
		struct json_object *before = report_element(earlier, "devices", i);

		if (!strcmp(report_string(before, "node", ""), report_string(device, "node", "")) &&
		    report_int(before, key) <= now)
			return (double)(now - report_int(before, key));
	}
	return (double)now;
}

static void add_rates(struct sample *sample, const struct sample *earlier)
{
	double seconds = (double)(sample->time - earlier->time) / NS_PER_SECOND;

	report_add_real(sample->report, "seconds", seconds);
	report_add_bool(sample->report, "all_processes_visible", !sample->clients.incomplete);
	for (size_t i = 0; i < report_length(sample->report, "devices"); i++) {
		struct json_object *device = report_element(sample->report, "devices", i);
		double busy_ns = growth(device, earlier->report, "busy_time_us") * NS_PER_US;

		report_add_real(device, "busy_percent", percent_busy(busy_ns, seconds));
		report_add_real(device, "jobs_per_second",
				growth(device, earlier->report, "jobs_completed") / seconds);
		add_processes(device, &sample->clients, &earlier->clients, seconds);
	}
}

static void print_device(struct json_object *device)
{
	printf("%s (%s, %s): %.1f%% busy, %.1f jobs/s\n", report_string(device, "node", ""),
	       report_string(device, "target", "?"), report_string(device, "state", "?"),
	       report_real(device, "busy_percent"), report_real(device, "jobs_per_second"));
	printf("jobs: %" PRId64 " completed, %" PRId64 " failed; resets: %" PRId64 "\n\n",
	       report_int(device, "jobs_completed"), report_int(device, "jobs_failed"),
	       report_int(device, "resets"));
	printf("%7s %6s %8s %10s %6s %9s %6s  %s\n", "PID", "NPU%", "JOBS/S", "MEMORY", "QUEUED",
	       "COMPLETED", "FAILED", "COMMAND");

	for (size_t i = 0; i < report_length(device, "processes"); i++) {
		struct json_object *process = report_element(device, "processes", i);

		printf("%7" PRId64 " %6.1f %8.1f %10s %6" PRId64 " %9" PRId64 " %6" PRId64 "  %s\n",
		       report_int(process, "pid"), report_real(process, "busy_percent"),
		       report_real(process, "jobs_per_second"),
		       bytes_text(report_int(process, "memory_bytes")).text,
		       report_int(process, "jobs_queued"), report_int(process, "jobs_completed"),
		       report_int(process, "jobs_failed"), report_string(process, "command", ""));
	}
	putchar('\n');
}

static void show(const struct top *top, struct json_object *report)
{
	if (top->json) {
		report_print_line(stdout, report);
		return;
	}
	if (top->full_screen)
		terminal_clear();
	for (size_t i = 0; i < report_length(report, "devices"); i++)
		print_device(report_element(report, "devices", i));
	if (!report_bool(report, "all_processes_visible"))
		puts("Only root sees the processes of other users.");
	if (top->full_screen)
		puts("Press q to leave.");
}

static int watch(const struct top *top, struct sample *earlier, struct neutron_error *error)
{
	double wait =
		top->full_screen ? fmin(top->interval, FIRST_INTERVAL_SECONDS) : top->interval;
	int ret = 0;

	for (uint64_t shown = 0; !ret && (!top->count || shown < top->count); shown++) {
		struct sample sample;

		if (fflush(stdout) || !terminal_wait(wait))
			break;
		ret = take_sample(top, &sample, error);
		if (!ret) {
			add_rates(&sample, earlier);
			show(top, sample.report);
		}
		free_sample(earlier);
		*earlier = sample;
		wait = top->interval;
	}
	return ret;
}

static int top_main(int argc, char **argv, struct neutron_error *error)
{
	struct top top = { .interval = 1, .count = UINT_MAX };
	const struct command_option options[] = {
		{ "device", 'd', "NODE", "watch this node only", .text = &top.only },
		{ "interval", 0, "SECONDS", "between samples (default: 1)", .real = &top.interval,
		  .min = 0.01, .max = 86400 },
		{ "count", 'n', "N", "print N samples and end; 0 for no end", .number = &top.count,
		  .max = INT_MAX },
		{ "json", 0, NULL, "print each sample as a line of JSON", .flag = &top.json },
		{ 0 },
	};
	struct sample sample;
	int ret;

	command_parse(&top_verb, options, argc, argv);
	if (top.count == UINT_MAX) {
		top.full_screen = !top.json && isatty(STDOUT_FILENO);
		top.count = !top.full_screen;
	}

	ret = take_sample(&top, &sample, error);
	if (!ret && top.full_screen)
		terminal_enter();
	if (!ret)
		ret = watch(&top, &sample, error);
	if (top.full_screen)
		terminal_leave();
	free_sample(&sample);
	return ret;
}

const struct verb top_verb = {
	.name = "top",
	.summary = "watch the NPU's load and memory, for each process",
	.synopsis = "[-d NODE] [OPTION...]",
	.description =
		"Show how busy each NPU is, and the time and memory that each process takes. On a\n"
		"terminal the display is live until you press q; otherwise, or with --json, one\n"
		"sample is printed unless --count asks for more.\n",
	.main = top_main,
};
