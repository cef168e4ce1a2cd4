/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM neutron

#if !defined(NEUTRON_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define NEUTRON_TRACE_H

#include <linux/tracepoint.h>

#include "neutron_client.h"
#include "neutron_device.h"
#include "neutron_job.h"
#include "neutron_result.h"

/* clang-format off */
DECLARE_EVENT_CLASS(neutron_job,
		    TP_PROTO(const struct neutron_job *job),
		    TP_ARGS(job),
		    TP_STRUCT__entry(__string(dev, dev_name(job->client->ndev->dev))
				     __field(u64, client)
				     __field(u64, job)
				     __field(u32, timeout_ms)),
		    TP_fast_assign(__assign_str(dev);
				   __entry->client = job->client->id;
				   __entry->job = job->id;
				   __entry->timeout_ms = job->timeout_ms;),
		    TP_printk("dev=%s client=%llu job=%llu timeout_ms=%u", __get_str(dev),
			      __entry->client, __entry->job, __entry->timeout_ms));

DEFINE_EVENT(neutron_job, neutron_job_submit,
	     TP_PROTO(const struct neutron_job *job),
	     TP_ARGS(job));

DEFINE_EVENT(neutron_job, neutron_job_start,
	     TP_PROTO(const struct neutron_job *job),
	     TP_ARGS(job));

TRACE_EVENT(neutron_job_end,
	    TP_PROTO(const struct neutron_job *job),
	    TP_ARGS(job),
	    TP_STRUCT__entry(__string(dev, dev_name(job->client->ndev->dev))
			     __string(status, neutron_status_name(job->result->outcome.status))
			     __field(u64, client)
			     __field(u64, job)
			     __field(u64, run_ns)
			     __field(u32, firmware_code)
			     __field(u32, fault_cause)),
	    TP_fast_assign(__assign_str(dev);
			   __assign_str(status);
			   __entry->client = job->client->id;
			   __entry->job = job->id;
			   __entry->run_ns = job->result->end_ns - job->result->start_ns;
			   __entry->firmware_code = job->result->outcome.firmware_code;
			   __entry->fault_cause = job->result->outcome.fault_cause;),
	    TP_printk("dev=%s client=%llu job=%llu status=%s code=0x%x cause=0x%x run_ns=%llu",
		      __get_str(dev), __entry->client, __entry->job, __get_str(status),
		      __entry->firmware_code, __entry->fault_cause, __entry->run_ns));

TRACE_EVENT(neutron_irq,
	    TP_PROTO(const struct neutron_device *ndev, u32 appstatus),
	    TP_ARGS(ndev, appstatus),
	    TP_STRUCT__entry(__string(dev, dev_name(ndev->dev))
			     __field(u32, appstatus)),
	    TP_fast_assign(__assign_str(dev);
			   __entry->appstatus = appstatus;),
	    TP_printk("dev=%s appstatus=0x%x", __get_str(dev), __entry->appstatus));

TRACE_EVENT(neutron_boot,
	    TP_PROTO(const struct neutron_device *ndev, int error),
	    TP_ARGS(ndev, error),
	    TP_STRUCT__entry(__string(dev, dev_name(ndev->dev))
			     __field(int, error)),
	    TP_fast_assign(__assign_str(dev);
			   __entry->error = error;),
	    TP_printk("dev=%s error=%d", __get_str(dev), __entry->error));

TRACE_EVENT(neutron_reset,
	    TP_PROTO(const struct neutron_device *ndev),
	    TP_ARGS(ndev),
	    TP_STRUCT__entry(__string(dev, dev_name(ndev->dev))),
	    TP_fast_assign(__assign_str(dev);),
	    TP_printk("dev=%s", __get_str(dev)));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE neutron_trace
#include <trace/define_trace.h>
