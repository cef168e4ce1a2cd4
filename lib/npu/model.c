// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "format/description.h"
#include "format/methods.h"
#include "base/options.h"

#define MAX_FILE_BYTES MIN(UINT64_C(1) << 32, SIZE_MAX / 2)

struct neutron_model {
	struct description description;
	void *copy; /* of the file */
	size_t copy_size;
};

static int model_create(const struct neutron_model_options *options, struct neutron_model **model,
			struct neutron_error *error)
{
	struct neutron_model_options ours;
	int ret = options_copy(&ours, sizeof(ours),
			       SIZE_THROUGH(struct neutron_model_options, argument_count), options,
			       error);

	if (ret)
		return ret;
	if ((unsigned int)ours.variant > NEUTRON_PAYLOAD_C)
		return failure(error, -EINVAL, "unknown payload variant %u", ours.variant);
	*model = calloc(1, sizeof(**model));
	if (!*model)
		return out_of_memory(error);
	(*model)->description.options = ours;
	return 0;
}

static int model_finish(struct neutron_model *model, int ret, struct neutron_model **result)
{
	if (ret)
		neutron_model_free(model);
	else
		*result = model;
	return ret;
}

static int read_whole(int fd, uint8_t *bytes, size_t size, const struct stat *before,
		      struct neutron_error *error)
{
	struct stat after;
	size_t done = 0;

	while (done < size) {
		ssize_t length = read(fd, bytes + done, size - done);

		if (length < 0 && errno != EINTR)
			return failure(error, -errno, "%m");
		if (!length)
			break;
		done += MAX(length, 0);
	}
	if (done < size || fstat(fd, &after) || after.st_size != before->st_size ||
	    memcmp(&after.st_mtim, &before->st_mtim, sizeof(after.st_mtim)) != 0)
		return failure(
			error, -EBUSY,
			"it changed while it was being read; try again, and replace models by renaming");
	return 0;
}

/* A copy, because even a private mapping of the file would follow later changes to it. */
static int copy_descriptor(struct neutron_model *model, int fd, struct neutron_error *error)
{
	struct stat status;
	void *copy;

	if (fstat(fd, &status))
		return failure(error, -errno, "%m");
	if (S_ISDIR(status.st_mode))
		return failure(error, -EISDIR, "not a model: it is a directory");
	if (!S_ISREG(status.st_mode))
		return failure(error, -EINVAL, "not a regular file; save the model to one");
	if ((uint64_t)status.st_size > MAX_FILE_BYTES)
		return failure(error, -E2BIG, "larger than the limit of %llu bytes",
			       (unsigned long long)MAX_FILE_BYTES);
	if (!status.st_size)
		return 0;

	copy = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (copy == MAP_FAILED)
		return failure(error, -ENOMEM, "no memory for its %lld bytes",
			       (long long)status.st_size);
	model->copy = copy;
	model->copy_size = status.st_size;
	return read_whole(fd, copy, model->copy_size, &status, error);
}

static int copy_file(struct neutron_model *model, const char *path, struct neutron_error *error)
{
	/* A FIFO must not block us before we can refuse it. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	int ret;

	if (fd < 0)
		return failure(error, -errno, "%m");
	ret = copy_descriptor(model, fd, error);
	close(fd);
	return ret;
}

int neutron_model_open(const char *path, const struct neutron_model_options *options,
		       struct neutron_model **model, struct neutron_error *error)
{
	struct neutron_model *created;
	int ret = model_create(options, &created, error);

	if (ret)
		return ret;
	ret = copy_file(created, path, error);
	if (!ret) {
		struct neutron_blob file = { created->copy, created->copy_size };

		ret = describe_file(&created->description, file, error);
	}
	if (ret)
		error_prepend(error, "%s", path);
	return model_finish(created, ret, model);
}

int neutron_model_from_memory(const void *data, size_t size,
			      const struct neutron_model_options *options,
			      struct neutron_model **model, struct neutron_error *error)
{
	struct neutron_blob file = { data, data ? size : 0 };
	struct neutron_model *created;
	int ret = model_create(options, &created, error);

	if (ret)
		return ret;
	return model_finish(created, describe_file(&created->description, file, error), model);
}

int neutron_model_from_blobs(struct neutron_blob microcode, struct neutron_blob weights,
			     struct neutron_blob kernels,
			     const struct neutron_model_options *options,
			     struct neutron_model **model, struct neutron_error *error)
{
	struct neutron_model *created;
	int ret = model_create(options, &created, error);

	if (ret)
		return ret;
	ret = describe_blobs(&created->description, microcode, weights, kernels, error);
	return model_finish(created, ret, model);
}

void neutron_model_free(struct neutron_model *model)
{
	if (!model)
		return;
	description_release(&model->description);
	if (model->copy)
		munmap(model->copy, model->copy_size);
	free(model);
}

const struct neutron_model_info *neutron_model_get_info(const struct neutron_model *model)
{
	return &model->description.info;
}

int neutron_model_find_method(const struct neutron_model *model, const char *name,
			      struct neutron_error *error)
{
	return method_find(&model->description.info, name, error);
}

int neutron_model_check_converted(const struct neutron_model *model, struct neutron_error *error)
{
	if (model->description.info.graph_count)
		return 0;
	return failure(error, -ENOEXEC, "%s", model->description.unconverted.message);
}
