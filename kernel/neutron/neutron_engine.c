// SPDX-License-Identifier: GPL-2.0-only
/*
 * One work item takes each job from the queue to its fence, and recovers the device when the job
 * fails. Nothing else drives the hardware, so a timeout cannot race with a completion or a reset.
 *
 * Fences wait for all of this. It reads no file, and allocates only in neutron_vm_attach().
 */

#include <linux/dma-fence.h>
#include <linux/moduleparam.h>

#include <drm/drm_managed.h>

#include "neutron_client.h"
#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_job.h"
#include "neutron_pm.h"
#include "neutron_queue.h"
#include "neutron_result.h"
#include "neutron_trace.h"

static bool reload_between_clients;
module_param(reload_between_clients, bool, 0644);
MODULE_PARM_DESC(reload_between_clients,
		 "Load and boot the firmware again whenever the client changes (default off)");

static bool is_gone(const struct neutron_device *ndev)
{
	return READ_ONCE(ndev->core.gone);
}

static void stop_for_recovery(struct neutron_device *ndev)
{
	trace_neutron_reset(ndev);
	neutron_core_stop(ndev);

	guard(mutex)(&ndev->engine.lock);
	ndev->engine.counters.resets++;
}

static void set_failed(struct neutron_engine *engine, bool failed)
{
	guard(mutex)(&engine->lock);
	engine->failed = failed;
}

static int ensure_booted(struct neutron_device *ndev)
{
	int ret;

	if (ndev->core.running)
		return 0;

	ret = neutron_core_boot(ndev);
	trace_neutron_boot(ndev, ret);

	guard(mutex)(&ndev->engine.lock);
	ndev->engine.failed = ret;
	ndev->engine.counters.boots += !ret;
	return ret;
}

static void wait_for_job(struct neutron_device *ndev, struct neutron_job *job)
{
	struct neutron_outcome *outcome = &job->result->outcome;
	ktime_t deadline = ktime_add_ms(ktime_get(), job->timeout_ms);
	enum drm_neutron_status on_expiry = DRM_NEUTRON_STATUS_TIMEOUT;
	ktime_t now;

	/* The time is read first, so a job that ended in time never times out for a late look. */
	do {
		now = ktime_get();

		if (neutron_core_wait(ndev, deadline, outcome))
			return;

		if (is_gone(ndev)) {
			outcome->status = DRM_NEUTRON_STATUS_UNPLUGGED;
			return;
		}

		if ((READ_ONCE(job->client->queue.closed) || READ_ONCE(ndev->engine.sleepy)) &&
		    ktime_ms_delta(deadline, now) > NEUTRON_GRACE_MS) {
			deadline = ktime_add_ms(now, NEUTRON_GRACE_MS);
			on_expiry = DRM_NEUTRON_STATUS_CANCELLED;
		}
	} while (ktime_before(now, deadline));

	outcome->status = on_expiry;
}

static void recover(struct neutron_device *ndev, const struct neutron_job *job)
{
	const struct neutron_outcome *outcome = &job->result->outcome;

	if (outcome->status != DRM_NEUTRON_STATUS_UNPLUGGED &&
	    outcome->status != DRM_NEUTRON_STATUS_CANCELLED) {
		dev_err_ratelimited(ndev->dev, "job %llu of process %d: %s; resetting the device\n",
				    job->id, job->pid, neutron_status_name(outcome->status));
		neutron_coredump_capture(ndev, job);
	}

	stop_for_recovery(ndev);
}

/* Whatever a job does to the controller must not reach another client's, if the user so wishes. */
static void stop_other_clients_firmware(struct neutron_device *ndev, const struct neutron_job *job)
{
	if (READ_ONCE(reload_between_clients) && ndev->engine.firmware_client != job->client->id)
		neutron_core_stop(ndev);
	ndev->engine.firmware_client = job->client->id;
}

/* The job does not pay for a boot that the one before it made necessary. */
static int boot_for(struct neutron_device *ndev, struct neutron_job *job)
{
	int ret;

	stop_other_clients_firmware(ndev, job);
	ret = ensure_booted(ndev);

	if (ndev->engine.recovering) {
		u64 now = ktime_get_ns();

		neutron_queue_charge_last_user(&ndev->engine, now - job->charged_from_ns);
		job->charged_from_ns = now;
		ndev->engine.recovering = false;
	}

	neutron_queue_set_last_user(job);
	return ret;
}

/* Returns whether the firmware finished the job. If not, the device has been stopped. */
static bool execute(struct neutron_device *ndev, struct neutron_job *job)
{
	struct neutron_outcome *outcome = &job->result->outcome;
	bool finished;

	if (boot_for(ndev, job)) {
		outcome->status = is_gone(ndev) ? DRM_NEUTRON_STATUS_UNPLUGGED :
						  DRM_NEUTRON_STATUS_NO_RESPONSE;
		recover(ndev, job);
		return false;
	}

	neutron_job_sync_for_device(job);

	trace_neutron_job_start(job);
	neutron_queue_start_clock(job);
	neutron_core_run(&ndev->core, job->mapping->address, &job->inference);
	wait_for_job(ndev, job);
	neutron_queue_stop_clock(job);

	finished = outcome->status == DRM_NEUTRON_STATUS_OK ||
		   outcome->status == DRM_NEUTRON_STATUS_FIRMWARE_ERROR;
	if (finished)
		neutron_core_send_reset(&ndev->core);
	else
		recover(ndev, job);

	neutron_job_sync_for_cpu(job);
	return finished;
}

/* The job and its client may be gone when this returns. */
static void end_job(struct neutron_job *job)
{
	trace_neutron_job_end(job);
	neutron_queue_retire(job, ktime_get_ns() - job->charged_from_ns);
	neutron_result_signal(job->result);
}

/* The firmware goes back to idle while the client is already being told. */
static bool settle(struct neutron_device *ndev)
{
	if (neutron_core_wait_idle(ndev)) {
		stop_for_recovery(ndev);
		return false;
	}

	neutron_log_drain(ndev);
	return true;
}

/* Firmware that went wrong between two jobs gets the same reset as after a failed one. */
static int power_up(struct neutron_device *ndev)
{
	int ret = neutron_pm_ensure_on(ndev);

	if (ret || !ndev->core.running || neutron_core_is_idle(&ndev->core))
		return ret;

	stop_for_recovery(ndev);
	neutron_pm_cycle(ndev);
	ndev->engine.recovering = true;
	return neutron_pm_ensure_on(ndev);
}

/* The one step that fences wait for and that may allocate, so lockdep is told to look away. */
static int attach(struct neutron_job *job, bool *signalling)
{
	int ret;

	dma_fence_end_signalling(*signalling);
	ret = neutron_vm_attach(&job->client->vm);
	*signalling = dma_fence_begin_signalling();

	return ret;
}

/* On success, the device has power and sees the client's memory. */
static enum drm_neutron_status acquire_device(struct neutron_device *ndev, struct neutron_job *job,
					      bool *signalling)
{
	if (is_gone(ndev))
		return DRM_NEUTRON_STATUS_UNPLUGGED;
	if (job->abandoned || READ_ONCE(job->client->queue.closed))
		return DRM_NEUTRON_STATUS_CANCELLED;

	if (power_up(ndev)) {
		set_failed(&ndev->engine, true);
		return DRM_NEUTRON_STATUS_NO_RESPONSE;
	}

	return attach(job, signalling) ? DRM_NEUTRON_STATUS_NO_MEMORY : DRM_NEUTRON_STATUS_OK;
}

static void run_on_device(struct neutron_device *ndev, struct neutron_job *job)
{
	bool finished = execute(ndev, job);
	u64 ended_ns = ktime_get_ns();

	end_job(job);
	if (finished && settle(ndev))
		return;

	neutron_pm_cycle(ndev);
	neutron_queue_charge_last_user(&ndev->engine, ktime_get_ns() - ended_ns);
	ndev->engine.recovering = true;
}

static void run_job(struct neutron_device *ndev, struct neutron_job *job)
{
	bool signalling = dma_fence_begin_signalling();

	job->charged_from_ns = ktime_get_ns();
	job->result->outcome.status = acquire_device(ndev, job, &signalling);
	if (job->result->outcome.status == DRM_NEUTRON_STATUS_OK)
		run_on_device(ndev, job);
	else
		end_job(job);

	neutron_pm_put(ndev);
	dma_fence_end_signalling(signalling);
}

static void run_ready_jobs(struct work_struct *work)
{
	struct neutron_device *ndev = container_of(work, struct neutron_device, engine.work);
	struct neutron_job *job;

	while ((job = neutron_queue_pick(&ndev->engine))) {
		run_job(ndev, job);
		cond_resched();
	}
}

void neutron_engine_kick(struct neutron_device *ndev)
{
	queue_work(neutron_engine_wq, &ndev->engine.work);
}

static void set_parked(struct neutron_engine *engine, bool parked)
{
	guard(mutex)(&engine->lock);
	engine->parked = parked;
	WRITE_ONCE(engine->sleepy, parked);
}

/* Jobs still start, but none may hold up the system's sleep for long. */
void neutron_engine_hurry(struct neutron_device *ndev)
{
	WRITE_ONCE(ndev->engine.sleepy, true);
}

/* Returns with the device idle. Queued jobs stay queued. */
void neutron_engine_park(struct neutron_device *ndev)
{
	set_parked(&ndev->engine, true);
	flush_work(&ndev->engine.work);
}

void neutron_engine_unpark(struct neutron_device *ndev)
{
	set_parked(&ndev->engine, false);
	neutron_engine_kick(ndev);
}

/* Jobs that still wait for input fences come through later, and fail without the hardware. */
void neutron_engine_unplug(struct neutron_device *ndev)
{
	neutron_core_unplug(&ndev->core);
	neutron_engine_unpark(ndev);
	flush_work(&ndev->engine.work);

	WRITE_ONCE(ndev->engine.unplugged, true);
	wake_up_all(&ndev->engine.wait);
}

static void release_engine(struct drm_device *drm, void *unused)
{
	cancel_work_sync(&to_neutron_device(drm)->engine.work);
}

int neutron_engine_init(struct neutron_device *ndev)
{
	struct neutron_engine *engine = &ndev->engine;

	INIT_WORK(&engine->work, run_ready_jobs);
	init_waitqueue_head(&engine->wait);
	mutex_init(&engine->lock);
	INIT_LIST_HEAD(&engine->queues);

	return drmm_add_action(&ndev->drm, release_engine, NULL);
}
