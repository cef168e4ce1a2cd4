// SPDX-License-Identifier: MIT
/* Files, handles and buffers, which are closed while other threads use them. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "race.h"
#include "support/random.h"

#define TENSOR_ARRAYS 2048

uint32_t below(struct racer *racer, uint32_t limit)
{
	return random_next(&racer->seed) % limit;
}

bool fail(struct world *world, const char *format, ...)
{
	char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	dprintf(STDOUT_FILENO, "# %s\n", text);
	world->failures++;
	return false;
}

/* A valid call may fail only because its handle, or its file, has been closed. */
bool refused(const struct view *view, struct world *world, const char *what, int error)
{
	if (error == -ENOENT && view->closed)
		return false;
	return fail(world, "%s failed with %s", what, strerror(-error));
}

int race_call(struct racer *racer, int fd, unsigned long request, void *argument,
	      const struct flaw *flaws, size_t count)
{
	if (!below(racer, 4)) {
		const struct flaw *flaw = &flaws[below(racer, count)];
		_Alignas(uint64_t) uint8_t spoilt[128];
		int ret;

		memcpy(spoilt, argument, _IOC_SIZE(request));
		store_u32(spoilt + flaw->offset, flaw->value);
		ret = call(fd, request, spoilt);
		if (ret != -EINVAL && ret != -ENOENT && ret != -EFAULT && ret != -EBADF &&
		    ret != -EBUSY)
			fail(racer->world, "ioctl %#lx with %#x at byte %zu gave %d", request,
			     flaw->value, flaw->offset, ret);
		racer->world->spoilt_calls++;
	}
	return call(fd, request, argument);
}

void replace_descriptor(int slot, int fd)
{
	dup2(fd, slot);
	close(fd);
}

struct tiny_job lane_plan(unsigned int lane)
{
	struct tiny_job plan = tiny_job_plan(TENSOR_SIZE);

	plan.tensor_array = TENSOR_ARRAYS + 64 * lane;
	plan.input = LANES_OFFSET + lane * LANE_SIZE;
	plan.output = plan.input + TENSOR_SIZE;
	plan.scratch = plan.output + TENSOR_SIZE;
	return plan;
}

static void buffer_put(struct buffer *buffer)
{
	if (!buffer || --buffer->refs)
		return;
	munmap(buffer->data, MIB);
	close(buffer->prime);
	for (int lane = 0; lane < THREADS; lane++) {
		close(buffer->inputs[lane]);
		close(buffer->outputs[lane]);
	}
	free(buffer);
}

static int fill_buffer(struct buffer *buffer, const struct bo *bo)
{
	int ret = 0;

	buffer->prime = bo_export_whole(bo);
	buffer->data = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, buffer->prime, 0);
	if (buffer->data == MAP_FAILED)
		return -errno;

	memset(buffer->data + MARK_OFFSET, buffer->mark, TENSOR_SIZE);
	for (int lane = 0; !ret && lane < THREADS; lane++) {
		const struct tiny_job plan = lane_plan(lane);

		buffer->inputs[lane] =
			bo_export_range(bo, plan.input, TENSOR_SIZE, DRM_NEUTRON_EXPORT_WRITE);
		buffer->outputs[lane] = bo_export_range(bo, plan.output, TENSOR_SIZE, 0);
		ret = MIN(buffer->inputs[lane], 0) ?: MIN(buffer->outputs[lane], 0);
		ret = ret ?: tiny_job_write(&plan, buffer->data, ADDEND);
	}
	return ret ?: bo_sync(bo, DRM_NEUTRON_SYNC_TO_DEVICE, 0, LANES_OFFSET);
}

static int create_buffer(struct racer *racer, struct view *view)
{
	static const struct flaw flaws[] = { FLAW(create_bo, pad, 1),
					     FLAW(create_bo, size, 0xfff00000) };
	struct drm_neutron_create_bo create = { .size = 1 + below(racer, MIB) };
	const int ret = RACE_CALL(racer, view->bo.fd, CREATE_BO, &create, flaws);

	if (ret)
		return ret;
	view->buffer = malloc(sizeof(*view->buffer));
	if (!view->buffer)
		return -ENOMEM;
	*view->buffer = (struct buffer){
		.refs = 1,
		.map_offset = create.map_offset,
		.mark = FIRST_MARK_BYTE + racer->world->marks++ % BYTES_PER_KIND,
	};
	view->bo.handle = create.handle;
	return fill_buffer(view->buffer, &view->bo);
}

/* The view is closed and has no users. It takes @shared over, or else gets a new buffer. */
static bool open_view(struct racer *racer, struct view *view, struct buffer *shared)
{
	int ret;

	buffer_put(view->buffer);
	view->buffer = shared;
	view->bo = (struct bo){ .fd = view->file->fd };
	for (int lane = 0; lane < THREADS; lane++) {
		view->lanes[lane].history[0] = (struct change){ .source = OWN_PAGES };
		view->lanes[lane].changes = 1;
	}

	ret = shared ? prime_import(view->bo.fd, shared->prime, &view->bo.handle) :
		       create_buffer(racer, view);
	if (ret)
		return fail(racer->world, "a new handle failed with %s", strerror(-ret));
	view->closed = false;
	return true;
}

struct view *view_enter(struct world *world, unsigned int index)
{
	struct view *view = &world->files[index / VIEWS_PER_FILE].views[index % VIEWS_PER_FILE];

	if (view->closed)
		return NULL;
	pthread_rwlock_rdlock(&view->users);
	if (!view->closed)
		return view;
	view_leave(view);
	return NULL;
}

void view_leave(struct view *view)
{
	pthread_rwlock_unlock(&view->users);
}

static void wait_for_users(struct view *view)
{
	pthread_rwlock_wrlock(&view->users);
	pthread_rwlock_unlock(&view->users);
}

/* Some buffer that @file has no handle to, or NULL. */
static struct buffer *borrow_buffer(struct racer *racer, const struct file *file)
{
	struct view *view = view_enter(racer->world, below(racer, FILES * VIEWS_PER_FILE));
	struct buffer *buffer = view ? view->buffer : NULL;

	for (int i = 0; i < VIEWS_PER_FILE; i++) {
		if (!file->views[i].closed && file->views[i].buffer == buffer)
			buffer = NULL;
	}
	if (buffer)
		buffer->refs++;
	if (view)
		view_leave(view);
	return buffer;
}

bool replace_handle(struct racer *racer)
{
	struct file *file = &racer->world->files[below(racer, FILES)];
	struct view *view = &file->views[below(racer, VIEWS_PER_FILE)];
	struct drm_gem_close args = { 0 };
	bool done;

	if (pthread_mutex_trylock(&file->renewal))
		return false;
	args.handle = view->bo.handle;
	view->closed = true;
	if (call(file->fd, DRM_IOCTL_GEM_CLOSE, &args))
		fail(racer->world, "GEM_CLOSE failed");
	wait_for_users(view);
	done = open_view(racer, view, borrow_buffer(racer, file));
	pthread_mutex_unlock(&file->renewal);
	return done;
}

static bool furnish_file(struct racer *racer, struct file *file)
{
	uint32_t handle;

	for (int i = 0; i < TIMELINE; i++) {
		if (syncobj_create(file->fd, &handle))
			return fail(racer->world, "SYNCOBJ_CREATE failed");
	}
	for (int i = 0; i < VIEWS_PER_FILE; i++) {
		if (!open_view(racer, &file->views[i], borrow_buffer(racer, file)))
			return false;
	}
	return true;
}

/* Late callers reach the new file, which has no handle until they have left. */
bool replace_file(struct racer *racer)
{
	struct file *file = &racer->world->files[below(racer, FILES)];
	bool done;

	if (pthread_mutex_trylock(&file->renewal))
		return false;
	for (int i = 0; i < VIEWS_PER_FILE; i++)
		file->views[i].closed = true;
	replace_descriptor(file->fd, npu_open(racer->world->npu));
	for (int i = 0; i < VIEWS_PER_FILE; i++)
		wait_for_users(&file->views[i]);
	done = furnish_file(racer, file);
	pthread_mutex_unlock(&file->renewal);
	return done;
}

/* Each frame stays bound in @keeper, so that the device's view of it is synced once and for all. */
static int create_constants(struct world *world, struct job *keeper)
{
	int ret = job_create(keeper, npu_open(world->npu), 64) ?: job_run(keeper);

	for (int i = 0; i < FENCES; i++)
		world->fences[i] = syncobj_export(keeper->bo.fd, keeper->syncobj);
	for (int i = 0; !ret && i < FRAMES; i++) {
		world->frames[i] = udmabuf_create(FRAME_SIZE);
		ret = dmabuf_fill(world->frames[i], 0, FRAME_SIZE, FIRST_FRAME_BYTE + i) ?:
			      bo_bind(&keeper->bo, i * FRAME_SIZE, FRAME_SIZE, world->frames[i], 0,
				      0);
	}
	return ret ?: bo_sync(&keeper->bo, DRM_NEUTRON_SYNC_TO_DEVICE, 0, FRAMES * FRAME_SIZE);
}

bool world_create(struct world *world, const struct npu *npu)
{
	struct racer founder = { .world = world };

	world->npu = npu;
	if (create_constants(world, &world->keeper))
		return fail(world, "cannot make the frames");

	for (struct file *file = world->files; file < world->files + FILES; file++) {
		pthread_mutex_init(&file->renewal, NULL);
		file->fd = npu_open(npu);
		for (struct view *view = file->views; view < file->views + VIEWS_PER_FILE; view++) {
			pthread_rwlock_init(&view->users, NULL);
			view->closed = true;
			view->file = file;
			for (int lane = 0; lane < THREADS; lane++)
				pthread_mutex_init(&view->lanes[lane].lock, NULL);
		}
	}
	for (int i = 0; i < FILES; i++) {
		if (!furnish_file(&founder, &world->files[i]))
			return false;
	}
	return true;
}

void world_destroy(struct world *world)
{
	for (struct file *file = world->files; file < world->files + FILES; file++) {
		for (int i = 0; i < VIEWS_PER_FILE; i++)
			buffer_put(file->views[i].buffer);
		close(file->fd);
	}
	for (int i = 0; i < FRAMES; i++)
		close(world->frames[i]);
	for (int i = 0; i < FENCES; i++)
		close(world->fences[i]);
	job_destroy(&world->keeper);
	close(world->keeper.bo.fd);
}
