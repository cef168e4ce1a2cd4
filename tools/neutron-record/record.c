// SPDX-License-Identifier: MIT
/*
 * libneutron-record.so, for LD_PRELOAD: it logs what a program hands to NXP's /dev/neutron0. Every
 * call is passed on unchanged. Calls are known by their type and number and not by their size, so
 * that it works with every generation of that kernel.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "blobs.h"
#include "log.h"

#define MAX_DESCRIPTORS 65536
#define MAX_ARRAY_ENTRIES 1024
#define MAX_ENTRY_BYTES 16
#define SPARE_ENTRIES 4
#define HEADER_BYTES 80
#define DESCRIPTOR_BYTES 64
#define BASE_CONTROL_BITS 0xfffffu
#define WIDE_JOB_BYTES 68

enum {
	BUFFER_CREATE = 7,
	INFERENCE_CREATE,
	KERNEL_LOAD,
	INFERENCE_STATE,
	LOG_GET,
	FIRMWARE_LOAD,
	CACHE_SYNC,
};

enum {
	JOB_ARRAY,
	JOB_MICROCODE,
	JOB_COUNT,
	JOB_BASE_LOW = 4,
	JOB_BASE_HIGH,
};

/* Each call's event, and the least that its structure has in any generation. */
static const struct {
	const char *event;
	size_t bytes;
} calls[] = {
	[BUFFER_CREATE] = { "buffer", 16 },   [INFERENCE_CREATE] = { "job", 20 },
	[KERNEL_LOAD] = { "matmul", 20 },     [INFERENCE_STATE] = { "state", 8 },
	[FIRMWARE_LOAD] = { "firmware", 16 }, [CACHE_SYNC] = { "sync", 16 },
};

/* What a descriptor stands for. */
struct tracked {
	uint64_t address; /* a buffer's own, or a job's base */

	/* Of a buffer. */
	struct neutron_blob mapping;
	int64_t searched_microcode; /* the offset for which the blobs were last looked for */

	/* Of a job, which has no mapping. */
	uint32_t array_offset;
	size_t array_bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct tracked *) descriptors[MAX_DESCRIPTORS];
static int descriptor_end;
static pid_t owner;
/* The recorder closes files of its own while it holds the lock. */
static __thread bool is_inside;

static void enter(void)
{
	pthread_mutex_lock(&lock);
	is_inside = true;
}

static void leave(void)
{
	is_inside = false;
	pthread_mutex_unlock(&lock);
}

static void leave_in_child(void)
{
	owner = getpid();
	leave();
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
	owner = getpid();
	pthread_atfork(enter, leave, leave_in_child);
}

static uint32_t word(const void *words, size_t index)
{
	return load_u32((const uint8_t *)words + index * sizeof(uint32_t));
}

/* @entry is copied. With NULL, @fd is forgotten. */
static void track(int fd, const struct tracked *entry)
{
	struct tracked *copy = entry ? malloc(sizeof(*copy)) : NULL, *old;

	if (copy)
		*copy = *entry;
	old = atomic_exchange(&descriptors[fd], copy);
	if (old && old->mapping.data)
		munmap((void *)old->mapping.data, old->mapping.size);
	free(old);
	descriptor_end = MAX(descriptor_end, fd + 1);
}

static struct tracked *buffer_at(uint64_t address)
{
	for (int fd = 0; fd < descriptor_end; fd++) {
		struct tracked *buffer = descriptors[fd];

		if (buffer && address - buffer->address < buffer->mapping.size)
			return buffer;
	}
	return NULL;
}

/* As much of the range as the buffer holds. @offset counts from @base, which lies in it. */
static struct neutron_blob bytes_at(const struct tracked *buffer, uint64_t base, uint32_t offset,
				    size_t size)
{
	const size_t start = MIN(base - buffer->address + offset, buffer->mapping.size);

	return (struct neutron_blob){ buffer->mapping.data + start,
				      MIN(size, buffer->mapping.size - start) };
}

static void log_job_memory(struct tracked *buffer, const struct tracked *job, uint32_t microcode)
{
	const struct job_view view = {
		.buffer = bytes_at(buffer, job->address, 0, SIZE_MAX),
		.address = job->address,
		.array = bytes_at(buffer, job->address, job->array_offset, job->array_bytes),
		.microcode_offset = microcode,
	};

	log_number("buffer_bytes", (int64_t)view.buffer.size);
	log_bytes("array", view.array);
	log_bytes("header", bytes_at(buffer, job->address, microcode, HEADER_BYTES));
	if (buffer->searched_microcode != microcode)
		log_blobs(&view);
	buffer->searched_microcode = microcode;
}

/* Before the call, since the job may change its memory, or bring the system down. */
static struct tracked log_job(unsigned long request, const void *words)
{
	const size_t size = _IOC_SIZE(request), count = word(words, JOB_COUNT);
	const uint64_t high = size >= WIDE_JOB_BYTES ? word(words, JOB_BASE_HIGH) : 0;
	const uint32_t low = word(words, JOB_BASE_LOW) & ~BASE_CONTROL_BITS;
	const bool runs = _IOC_NR(request) == INFERENCE_CREATE;
	struct tracked job = {
		.address = high << 32 | low,
		.array_offset = word(words, JOB_ARRAY),
		.array_bytes =
			runs ? MAX_ENTRY_BYTES * (MIN(count, MAX_ARRAY_ENTRIES) + SPARE_ENTRIES) :
			       DESCRIPTOR_BYTES,
	};
	struct tracked *buffer = buffer_at(job.address);

	/* Nobody knows the size of the last structure with 32-bit addresses. */
	if (!buffer && buffer_at(low)) {
		job.address = low;
		buffer = buffer_at(low);
	}
	log_begin(calls[_IOC_NR(request)].event);
	log_number("request", (uint32_t)request);
	log_bytes("struct", (struct neutron_blob){ words, size });
	log_number("base", (int64_t)job.address);
	if (buffer && runs)
		log_job_memory(buffer, &job, word(words, JOB_MICROCODE));
	else if (buffer)
		log_bytes("array",
			  bytes_at(buffer, job.address, job.array_offset, job.array_bytes));
	log_end();
	return job;
}

static void track_buffer(int fd, const void *words)
{
	const size_t size = word(words, 0);
	void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	const struct tracked buffer = {
		.address = (uint64_t)word(words, 3) << 32 | word(words, 2),
		.mapping = { data, size },
		.searched_microcode = -1,
	};

	if (data == MAP_FAILED)
		log_warn("cannot map a buffer, so its jobs are not recorded: %s", strerror(errno));
	track(fd, data == MAP_FAILED ? NULL : &buffer);
}

static bool makes_job(unsigned long request)
{
	return _IOC_NR(request) == INFERENCE_CREATE || _IOC_NR(request) == KERNEL_LOAD;
}

static void log_result(int fd, unsigned long request, const void *words, int result, int code)
{
	log_begin(makes_job(request) ? "submitted" : calls[_IOC_NR(request)].event);
	log_number("fd", fd);
	log_number("result", result < 0 ? -code : result);
	if (!makes_job(request) && !(result < 0 && code == EFAULT))
		log_bytes("struct", (struct neutron_blob){ words, _IOC_SIZE(request) });
	log_end();
}

static bool is_recorded(unsigned long request, const void *argument)
{
	const size_t number = _IOC_NR(request);

	return _IOC_TYPE(request) == 0x01 && argument && number < ARRAY_SIZE(calls) &&
	       calls[number].event && _IOC_SIZE(request) >= calls[number].bytes;
}

/* Another library's constructor may call us before ours has run. */
static void *next_function(_Atomic(void *) *known, const char *name)
{
	if (!*known)
		*known = dlsym(RTLD_NEXT, name);
	return *known;
}

int ioctl(int fd, unsigned long request, ...)
{
	static _Atomic(void *) known;
	int (*next)(int, unsigned long, ...) = next_function(&known, "ioctl");
	struct tracked job = { 0 };
	int result, code = errno;
	void *argument;
	va_list args;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	if (!is_recorded(request, argument))
		return next(fd, request, argument);

	if (makes_job(request)) {
		enter();
		job = log_job(request, argument);
		leave();
	}
	errno = code;
	result = next(fd, request, argument);
	code = errno;

	enter();
	log_result(fd, request, argument, result, code);
	if (result >= 0 && result < MAX_DESCRIPTORS && makes_job(request))
		track(result, &job);
	else if (result >= 0 && result < MAX_DESCRIPTORS && _IOC_NR(request) == BUFFER_CREATE)
		track_buffer(result, argument);
	leave();
	errno = code;
	return result;
}

static void log_close(int fd, const struct tracked *entry)
{
	const struct tracked *buffer = entry->mapping.data ? NULL : buffer_at(entry->address);

	log_begin("closed");
	log_number("fd", fd);
	if (buffer)
		log_bytes("array", bytes_at(buffer, entry->address, entry->array_offset,
					    entry->array_bytes));
	log_end();
}

/* A child of vfork() shares this memory, but has descriptors of its own. */
int close(int fd)
{
	static _Atomic(void *) known;
	int (*next)(int) = next_function(&known, "close");
	const int code = errno;

	if (fd >= 0 && fd < MAX_DESCRIPTORS && descriptors[fd] && !is_inside && getpid() == owner) {
		enter();
		if (descriptors[fd])
			log_close(fd, descriptors[fd]);
		track(fd, NULL);
		leave();
	}
	errno = code;
	return next(fd);
}
