// SPDX-License-Identifier: GPL-2.0-only
/* The stand-in's jobs: one queue for all processes, with no timeout and no way to cancel. */
#include <linux/anon_inodes.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "virt_vendor.h"

#define VENDOR_BASE_CONTROL (GENMASK(16, 8) | BIT(0))
#define VENDOR_FIRST_LIMITMB 0x1fe00
#define VENDOR_FOREIGN_ID 0x5eed

enum vendor_status {
	VENDOR_PENDING,
	VENDOR_RUNNING,
	VENDOR_DONE,
	VENDOR_ERROR,
};

struct vendor_job_state {
	u32 status;
	u32 error_code;
};

/* It lives while its file is open or the NPU has it. */
struct vendor_job {
	struct vendor_node *node;
	struct vendor_buffer *buffer;
	struct vendor_job_args args;
	struct list_head link; /* in the queue */
	wait_queue_head_t wait;
	enum vendor_status status;
	u32 error_code;
	bool was_asked; /* for its state, since it was done */
	bool closed;
};

static void vendor_job_free(struct vendor_job *job)
{
	vendor_buffer_put(job->buffer);
	kfree(job);
}

static void vendor_job_dequeue(struct vendor_job *job)
{
	struct vendor_node *node = job->node;

	if (list_empty(&job->link))
		return;
	list_del_init(&job->link);
	guard(spinlock_irqsave)(&node->npu->lock);
	node->jobs_in_flight--;
}

static void vendor_job_end(struct vendor_job *job, enum vendor_status status)
{
	if (job->node->active == job)
		job->node->active = NULL;
	if (job->status <= VENDOR_RUNNING)
		job->buffer->jobs--;
	vendor_job_dequeue(job);
	WRITE_ONCE(job->status, status);
	wake_up_interruptible(&job->wait);
	if (job->closed)
		vendor_job_free(job);
}

static void vendor_invalidate_late(struct vendor_node *node)
{
	if (node->late)
		vendor_buffer_sync(node->late->buffer, node->late->args.output, false);
	node->late = NULL;
}

static void vendor_check_faults(struct vendor_node *node)
{
	const u64 faults = READ_ONCE(node->npu->counters.memory_faults);

	if (faults != node->memory_faults)
		vendor_violation(node, "a job reached for memory outside its buffer");
	node->memory_faults = faults;
}

static void vendor_job_complete(struct vendor_job *job)
{
	struct vendor_node *node = job->node;

	if (job->closed)
		vendor_violation(node, "a running job was closed, and its end uses freed memory");
	else if (job->buffer->released)
		vendor_violation(node, "a job ran on a buffer that was released");
	vendor_buffer_check_zeros(job->buffer);
	job->error_code = vendor_read(node, NEUTRON_MBOX_ERROR);
	node->late = job;
	if (job->closed || !vendor_plays(node, NEUTRON_VIRT_EARLY_DONE))
		vendor_invalidate_late(node);
	vendor_job_end(job, VENDOR_DONE);
	vendor_send_reset(node);
}

/* Before the power goes. At the worst moment, a closed job that has not hung ends just now. */
static void vendor_drop_active(struct vendor_node *node)
{
	struct vendor_job *job = node->active;

	if (job && job->closed && vendor_finishes_soon(node)) {
		vendor_job_complete(job);
	} else if (job) {
		vendor_check_faults(node);
		vendor_power_off(node);
		job->buffer->abandoned = true;
		vendor_job_end(job, VENDOR_ERROR);
	}
}

/* Returns false if the job has failed in a way that stalls the queue. */
static bool vendor_job_get_firmware(struct vendor_job *job)
{
	struct vendor_node *node = job->node;

	if (vendor_plays(node, NEUTRON_VIRT_FOREIGN_FIRMWARE))
		node->firmware_id = VENDOR_FOREIGN_ID;
	if (!vendor_knows(node, VENDOR_FIRMWARE_LOAD) || job->args.firmware_id == node->firmware_id)
		return true;
	if (job->buffer->firmware) {
		vendor_boot(node, job->buffer->firmware);
		node->firmware_id = job->args.firmware_id;
		return true;
	}
	if (!node->generation->wide) {
		vendor_violation(node, "a job runs on the firmware of another process");
		return true;
	}
	job->buffer->jobs--;
	WRITE_ONCE(job->status, VENDOR_ERROR);
	return false;
}

/* Returns false if the job has left the queue, so that the next may start. */
static bool vendor_job_start(struct vendor_job *job)
{
	struct vendor_node *node = job->node;

	vendor_drop_active(node);
	vendor_invalidate_late(node);
	if (!vendor_is_up(node) || !vendor_is_idle(node))
		vendor_boot(node, node->firmware);
	if (!vendor_job_get_firmware(job))
		return true;
	/* An older kernel waits for good for the idle value of a newer firmware. */
	if (vendor_is_up(node) && !vendor_is_idle(node))
		return true;

	if (vendor_is_up(node)) {
		vendor_buffer_sync(job->buffer, job->args.input, true);
		vendor_buffer_check_outputs(job->buffer, job->args.output);
		WRITE_ONCE(job->status, VENDOR_RUNNING);
		node->active = job;
		if (vendor_send_run(node, &job->args)) {
			if (!node->generation->wide)
				schedule_delayed_work(&node->completion, 1);
			return true;
		}
	}
	vendor_power_off(node);
	vendor_job_end(job, VENDOR_ERROR);
	return false;
}

static void vendor_start_next(struct vendor_node *node)
{
	while (!list_empty(&node->queue) &&
	       !vendor_job_start(list_first_entry(&node->queue, struct vendor_job, link)))
		;
}

/* Only the status decides; a halted NPU looks like a hung one. */
void vendor_job_work(struct work_struct *work)
{
	struct vendor_node *node = container_of(work, struct vendor_node, completion.work);
	bool closed;

	guard(mutex)(&node->lock);
	if (!node->active)
		return;
	vendor_check_faults(node);
	if (vendor_read(node, NEUTRON_MBOX_STATUS) != NEUTRON_FW_DONE) {
		if (!node->generation->wide)
			schedule_delayed_work(&node->completion, 1);
		return;
	}
	closed = node->active->closed;
	vendor_job_complete(node->active);
	if (!closed)
		vendor_start_next(node);
}

void vendor_jobs_abort(struct vendor_node *node)
{
	struct vendor_job *job, *next;

	vendor_drop_active(node);
	vendor_power_off(node);
	list_for_each_entry_safe(job, next, &node->queue, link)
		vendor_job_end(job, VENDOR_ERROR);
}

static __poll_t vendor_job_poll(struct file *file, poll_table *wait)
{
	struct vendor_job *job = file->private_data;
	enum vendor_status status;

	poll_wait(file, &job->wait, wait);
	/* Pairs with the wake-up after the status is set. */
	smp_mb();
	status = READ_ONCE(job->status);
	if (status == VENDOR_ERROR && vendor_knows(job->node, VENDOR_FIRMWARE_LOAD))
		return EPOLLERR;
	return status == VENDOR_DONE ? EPOLLIN : 0;
}

/*
 * At the worst moment, an older kernel reads the code from a mailbox that RESET has overwritten,
 * and the reworked one has set the status but not yet saved the code.
 */
static struct vendor_job_state vendor_job_state(struct vendor_job *job)
{
	struct vendor_node *node = job->node;
	struct vendor_job_state state;

	guard(mutex)(&node->lock);
	state = (struct vendor_job_state){ job->status, job->error_code };
	if (vendor_plays(node, NEUTRON_VIRT_LOST_ERROR) && !node->generation->reworked)
		state.error_code = vendor_read(node, NEUTRON_MBOX_ERROR);
	else if (vendor_plays(node, NEUTRON_VIRT_LOST_ERROR) && !job->was_asked)
		state.error_code = 0;
	job->was_asked = job->status == VENDOR_DONE;
	return state;
}

static long vendor_job_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct vendor_job_state state;

	if (cmd != VENDOR_IOCTL(VENDOR_INFERENCE_STATE, sizeof(state)))
		return -EINVAL;
	state = vendor_job_state(file->private_data);
	return copy_to_user((void __user *)arg, &state, sizeof(state)) ? -EFAULT : 0;
}

/* This neither stops the NPU nor starts the jobs that wait behind. */
static int vendor_job_release(struct inode *inode, struct file *file)
{
	struct vendor_job *job = file->private_data;
	struct vendor_node *node = job->node;

	scoped_guard(mutex, &node->lock) {
		if (node->late == job)
			vendor_invalidate_late(node);
		job->closed = true;
		if (node->active == job)
			vendor_job_dequeue(job);
		else
			vendor_job_end(job, job->status);
	}
	vendor_node_put(node);
	return 0;
}

static const struct file_operations vendor_job_fops = {
	.owner = THIS_MODULE,
	.poll = vendor_job_poll,
	.unlocked_ioctl = vendor_job_ioctl,
	.release = vendor_job_release,
};

/* Turns the structure of an earlier generation into the last one's. */
static void vendor_job_widen(const struct vendor_node *node, struct vendor_job_args *args)
{
	const struct vendor_job_args narrow = *args;

	if (node->generation->wide)
		return;
	args->base_high = 0;
	args->firmware_id = narrow.base_high;
	args->buffer_fd = narrow.firmware_id;
	args->input = (struct vendor_range){ narrow.buffer_fd, narrow.input.offset };
	args->output = (struct vendor_range){ narrow.input.size, narrow.output.offset };
	if (!vendor_is_cached(node)) {
		args->input = (struct vendor_range){};
		args->output = args->input;
	}
	if (!vendor_knows(node, VENDOR_FIRMWARE_LOAD))
		args->base_low |= VENDOR_FIRST_LIMITMB;
}

static struct vendor_buffer *vendor_job_check(struct vendor_node *node,
					      const struct vendor_job_args *args, bool run)
{
	const u64 base = (u64)args->base_high << 32 | args->base_low;
	const u64 address = ALIGN_DOWN(base, NEUTRON_BASE_ALIGN);
	struct vendor_buffer *buffer;
	const char *outside = NULL;

	if (vendor_knows(node, VENDOR_FIRMWARE_LOAD)) {
		buffer = vendor_buffer_of_fd(node, args->buffer_fd, "a job");
		if (!buffer)
			return NULL;
	} else {
		buffer = mtree_load(&node->buffers, address >> PAGE_SHIFT);
	}
	if (!buffer || buffer->released || buffer->address != address ||
	    (base - address) & ~VENDOR_BASE_CONTROL) {
		vendor_violation(node, "base %#llx is not the job's buffer at a multiple of 1 MiB",
				 base);
		return NULL;
	}

	if (!vendor_holds(buffer, args->input.offset, args->input.size))
		outside = "input range";
	else if (!vendor_holds(buffer, args->output.offset, args->output.size))
		outside = "output range";
	else if (run && !vendor_holds(buffer, args->microcode_offset, 1))
		outside = "microcode";
	else if (!vendor_holds(buffer, args->tensor_offset,
			       run ? (u64)args->tensor_count * sizeof(u32) : 1))
		outside = "tensor array";
	if (outside)
		vendor_violation(node, "the %s of a job lies outside its buffer", outside);
	return outside ? NULL : buffer;
}

static void vendor_job_enqueue(struct vendor_job *job)
{
	struct vendor_node *node = job->node;

	scoped_guard(spinlock_irqsave, &node->npu->lock) {
		if (vendor_is_cached(node) && (node->syncs || node->readers))
			virt_violation(node->npu, "the syncs of a job overlap another call");
		node->jobs_in_flight++;
	}
	list_add_tail(&job->link, &node->queue);
	if (list_is_singular(&node->queue))
		vendor_start_next(node);
}

/* The virtual firmware has no matmul, so a job that is no @run is never acknowledged. */
struct file *vendor_job_create(struct vendor_node *node, struct vendor_job_args *args, bool run)
{
	struct vendor_buffer *buffer;
	struct vendor_job *job;
	struct file *file;

	vendor_job_widen(node, args);
	buffer = vendor_job_check(node, args, run);
	if (!buffer)
		return ERR_PTR(-EINVAL);
	job = kzalloc(sizeof(*job), GFP_KERNEL);
	if (!job)
		return ERR_PTR(-ENOMEM);
	file = anon_inode_getfile("neutron-job", &vendor_job_fops, job, O_RDWR);
	if (IS_ERR(file)) {
		kfree(job);
		return file;
	}

	kref_get(&node->ref);
	kref_get(&buffer->ref);
	buffer->jobs++;
	job->node = node;
	job->buffer = buffer;
	job->args = *args;
	INIT_LIST_HEAD(&job->link);
	init_waitqueue_head(&job->wait);
	if (run)
		vendor_job_enqueue(job);
	else
		vendor_job_end(job, VENDOR_ERROR);
	return file;
}
