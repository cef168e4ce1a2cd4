// SPDX-License-Identifier: MIT
/* Jobs, the bindings that race them, and the judgement of their outputs. */
#include <errno.h>
#include <linux/dma-buf.h>
#include <unistd.h>

#include "base/util.h"
#include "race.h"

struct attempt {
	struct tiny_job plan;
	uint8_t input;
	uint64_t first_change; /* the last one before the job */
	int64_t returned_ns; /* from the submitting call */
	int64_t unfinished_ns; /* the latest time at which the job is known not to have ended */
};

static const struct change *change_at(const struct lane *lane, uint64_t index)
{
	return &lane->history[index % HISTORY];
}

/*
 * A binding cannot change under an unfinished job. So the job saw a state that began before its
 * submission was over, and that no call ended before the job did.
 */
static bool may_have_seen(const struct lane *lane, const struct attempt *attempt, uint8_t input)
{
	for (uint64_t i = attempt->first_change; i < lane->changes; i++) {
		const struct change *change = change_at(lane, i);

		if ((change->source == OWN_PAGES ? attempt->input : change->source) == input &&
		    change->called_ns <= attempt->returned_ns &&
		    (i + 1 == lane->changes ||
		     change_at(lane, i + 1)->returned_ns >= attempt->unfinished_ns))
			return true;
	}
	return false;
}

static bool judge_output(struct racer *racer, struct view *view, const struct attempt *attempt)
{
	const uint8_t *output = view->buffer->data + attempt->plan.output;
	struct lane *lane = &view->lanes[racer->index];
	const uint8_t input = output[0] - ADDEND;
	bool right;

	if (!is_filled(output, TENSOR_SIZE, output[0]))
		return fail(racer->world, "wrong output: a job succeeded with a torn result");

	pthread_mutex_lock(&lane->lock);
	right = may_have_seen(lane, attempt, input);
	pthread_mutex_unlock(&lane->lock);
	if (!right)
		return fail(racer->world,
			    "wrong output: a job computed from %s, which did not stay its input",
			    input == attempt->input ? "its own pages" : "other memory");

	racer->world->right++;
	racer->world->right_from_binding += input != attempt->input;
	return true;
}

/* The firmware halts on a job now and then, and closing a file cancels its jobs. */
static bool judge(struct racer *racer, struct view *view, const struct attempt *attempt, int error)
{
	if (!error)
		return judge_output(racer, view, attempt);
	if (error == -EFAULT || (error == -ECANCELED && view->closed))
		return false;
	return fail(racer->world, "a job ended with %s", strerror(-error));
}

/* The input differs from that of the lane's last job, so that an old output cannot pass. */
static struct attempt begin(struct racer *racer, struct view *view)
{
	struct attempt attempt = { .plan = lane_plan(racer->index) };
	uint8_t *input = view->buffer->data + attempt.plan.input;
	struct lane *lane = &view->lanes[racer->index];

	attempt.input = FIRST_INPUT_BYTE + input[0] % BYTES_PER_KIND;
	memset(input, attempt.input, TENSOR_SIZE);

	/* Without the lock, which would keep this job from racing the BIND that holds it. */
	attempt.first_change = lane->changes - 1;
	attempt.unfinished_ns = monotonic_ns();
	return attempt;
}

static size_t choose_fences(struct racer *racer, struct drm_neutron_fence *fences)
{
	struct world *world = racer->world;
	size_t count = 0;

	if (!below(racer, 4))
		fences[count++] =
			(struct drm_neutron_fence){ DRM_NEUTRON_FENCE_WAIT_SYNC_FILE,
						    world->fences[below(racer, FENCES)], 0 };
	if (!below(racer, 4))
		fences[count++] = (struct drm_neutron_fence){ DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ,
							      TIMELINE, ++world->timeline_point };
	return count;
}

static void collect(struct racer *racer, struct view *view, uint64_t id, struct attempt *attempt)
{
	static const struct flaw flaws[] = { FLAW(wait, flags, 1), FLAW(wait, job_id, 0) };
	struct drm_neutron_wait wait = { .job_id = id, .deadline_ns = INT64_MAX };
	const int ret = RACE_CALL(racer, view->bo.fd, WAIT, &wait, flaws);

	if (ret)
		refused(view, racer->world, "WAIT", ret);
	else if (wait.fault_cause == FIRMWARE_CAUSE_MEMORY)
		fail(racer->world, "a job lost its memory while it ran");
	else
		attempt->unfinished_ns = MAX(attempt->unfinished_ns, (int64_t)wait.end_ns);
}

bool run_job(struct racer *racer, struct view *view)
{
	static const struct flaw flaws[] = {
		FLAW(submit, type, 1),
		FLAW(submit, bo_handle, NO_SUCH_HANDLE),
		FLAW(submit, inference.microcode_offset, MIB),
		FLAW(submit, flags, 1U << 31),
		FLAW(submit, ranges.stride, 8),
		FLAW(submit, fences.count, 1000),
	};
	struct attempt attempt = begin(racer, view);
	const struct drm_neutron_range ranges[] = {
		{ attempt.plan.input, TENSOR_SIZE, DRM_NEUTRON_RANGE_INPUT, 0 },
		{ attempt.plan.output, TENSOR_SIZE, DRM_NEUTRON_RANGE_OUTPUT, 0 },
	};
	struct drm_neutron_fence fences[2];
	struct drm_neutron_submit args = {
		.bo_handle = view->bo.handle,
		.inference = job_arguments(&(struct job){ .plan = attempt.plan }),
		.flags = DRM_NEUTRON_SUBMIT_FENCE_FD,
		.ranges = ARRAY_OF(ranges, ARRAY_SIZE(ranges)),
		.fences = ARRAY_OF(fences, choose_fences(racer, fences)),
	};
	int ret;

	args.flags |= below(racer, 4) ? DRM_NEUTRON_SUBMIT_KEEP_RESULT : 0;
	args.flags |= below(racer, 2) ? DRM_NEUTRON_SUBMIT_NO_IMPLICIT_SYNC : 0;
	ret = RACE_CALL(racer, view->bo.fd, SUBMIT, &args, flaws);
	attempt.returned_ns = monotonic_ns();
	if (ret)
		return refused(view, racer->world, "SUBMIT", ret);

	dup2(args.fence_fd, racer->world->fences[below(racer, FENCES)]);
	if (args.flags & DRM_NEUTRON_SUBMIT_KEEP_RESULT)
		collect(racer, view, args.job_id, &attempt);
	ret = sync_file_result(args.fence_fd);
	close(args.fence_fd);
	return judge(racer, view, &attempt, ret);
}

static int sync_export(int dmabuf, uint64_t flags)
{
	return call(dmabuf, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){ flags });
}

/* NXP's ioctl syncs nothing, so the tensors' exports do; they also outlast the handle. */
bool run_plain_job(struct racer *racer, struct view *view)
{
	static const struct flaw flaws[] = {
		FLAW(submit_job, syncobj_handle, NO_SUCH_HANDLE),
		FLAW(submit_job, inference.tensor_count, 0),
		FLAW(submit_job, pad, 1),
	};
	const struct buffer *buffer = view->buffer;
	struct attempt attempt = begin(racer, view);
	struct drm_neutron_submit_job args = {
		.bo_handle = view->bo.handle,
		.inference = job_arguments(&(struct job){ .plan = attempt.plan }),
		.syncobj_handle = racer->index + 1,
	};
	int ret, fence;

	ret = sync_export(buffer->inputs[racer->index], DMA_BUF_SYNC_END | DMA_BUF_SYNC_WRITE) ?:
		      RACE_CALL(racer, view->bo.fd, SUBMIT_JOB, &args, flaws);
	attempt.returned_ns = monotonic_ns();
	if (ret)
		return refused(view, racer->world, "SUBMIT_JOB", ret);

	fence = syncobj_export(view->bo.fd, args.syncobj_handle);
	/* This waits for the job, through the buffer's implicit fences. */
	if (sync_export(buffer->outputs[racer->index], DMA_BUF_SYNC_READ))
		fail(racer->world, "DMA_BUF_IOCTL_SYNC failed");
	if (fence < 0)
		return refused(view, racer->world, "SYNCOBJ_HANDLE_TO_FD", fence);

	ret = sync_file_result(fence);
	close(fence);
	return judge(racer, view, &attempt, ret);
}

static int bind_dmabuf(struct racer *racer, const struct view *view, struct drm_neutron_bind args)
{
	static const struct flaw flaws[] = {
		FLAW(bind, handle, NO_SUCH_HANDLE),
		FLAW(bind, flags, 2),
		FLAW(bind, offset, MIB),
		FLAW(bind, size, 1),
		FLAW(bind, dmabuf_offset, MIB),
		FLAW(bind, fd, ~0U),
	};

	args.handle = view->bo.handle;
	return RACE_CALL(racer, view->bo.fd, BIND, &args, flaws);
}

static int unbind_dmabuf(struct racer *racer, const struct view *view, uint64_t offset)
{
	static const struct flaw flaws[] = { FLAW(unbind, flags, 1), FLAW(unbind, offset, 1) };
	struct drm_neutron_unbind args = { .handle = view->bo.handle, .offset = offset };

	return RACE_CALL(racer, view->bo.fd, UNBIND, &args, flaws);
}

/* To a frame, or to the mark in an export of the very same buffer. */
static int bind_input(struct racer *racer, const struct view *view, uint64_t offset,
		      uint8_t *source)
{
	struct drm_neutron_bind args = { .offset = offset, .size = TENSOR_SIZE };
	const uint32_t frame = below(racer, FRAMES + 1);

	*source = frame < FRAMES ? FIRST_FRAME_BYTE + frame : view->buffer->mark;
	args.fd = frame < FRAMES ? racer->world->frames[frame] : view->buffer->prime;
	args.dmabuf_offset = frame < FRAMES ? below(racer, 8) * PAGE : MARK_OFFSET;
	return bind_dmabuf(racer, view, args);
}

bool rebind_input(struct racer *racer, struct view *view, unsigned int index)
{
	const uint64_t offset = lane_plan(index).input;
	struct change change = { .source = OWN_PAGES };
	struct lane *lane = &view->lanes[index];
	int ret;

	if (pthread_mutex_trylock(&lane->lock))
		return false;
	change.called_ns = monotonic_ns();
	if (change_at(lane, lane->changes - 1)->source == OWN_PAGES)
		ret = bind_input(racer, view, offset, &change.source);
	else
		ret = unbind_dmabuf(racer, view, offset);
	change.returned_ns = monotonic_ns();
	if (!ret) {
		lane->history[lane->changes % HISTORY] = change;
		lane->changes++;
	}
	pthread_mutex_unlock(&lane->lock);

	return !ret || (ret != -EBUSY && refused(view, racer->world, "BIND or UNBIND", ret));
}

/* With no lock, so that these calls race each other too. */
bool rebind_spare(struct racer *racer, struct view *view)
{
	const struct drm_neutron_bind args = {
		.flags = below(racer, 2),
		.offset = SPARE_OFFSET + below(racer, SPARE_PAGES - 1) * PAGE,
		.size = (1 + below(racer, 2)) * PAGE,
		.fd = racer->world->frames[below(racer, FRAMES)],
	};
	int ret = unbind_dmabuf(racer, view, args.offset);

	if (ret == -ENOENT)
		ret = bind_dmabuf(racer, view, args);
	return !ret || (ret != -EBUSY && ret != -EEXIST &&
			refused(view, racer->world, "BIND or UNBIND", ret));
}
