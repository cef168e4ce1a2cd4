// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "format/description.h"
#include "base/options.h"

struct neutron_model {
	struct description description;
	void *mapping;
	size_t mapping_size;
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

static int map_descriptor(struct neutron_model *model, int fd, struct neutron_error *error)
{
	struct stat status;
	void *mapping;

	if (fstat(fd, &status))
		return failure(error, -errno, "%m");
	if (S_ISDIR(status.st_mode))
		return failure(error, -EISDIR, "not a model: it is a directory");
	if (!S_ISREG(status.st_mode))
		return failure(error, -EINVAL, "not a regular file; save the model to one");
	if ((uint64_t)status.st_size > SIZE_MAX / 2)
		return failure(error, -E2BIG, "too large to map");
	if (!status.st_size)
		return 0;

	mapping = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapping == MAP_FAILED)
		return failure(error, -errno, "cannot map it: %m");
	model->mapping = mapping;
	model->mapping_size = status.st_size;
	return 0;
}

static int map_file(struct neutron_model *model, const char *path, struct neutron_error *error)
{
	/* A FIFO must not block us before we can refuse it. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	int ret;

	if (fd < 0)
		return failure(error, -errno, "%m");
	ret = map_descriptor(model, fd, error);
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
	ret = map_file(created, path, error);
	if (!ret) {
		struct neutron_blob file = { created->mapping, created->mapping_size };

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
	if (model->mapping)
		munmap(model->mapping, model->mapping_size);
	free(model);
}

const struct neutron_model_info *neutron_model_get_info(const struct neutron_model *model)
{
	return &model->description.info;
}

int neutron_model_check_converted(const struct neutron_model *model, struct neutron_error *error)
{
	if (model->description.info.graph_count)
		return 0;
	return failure(error, -ENOEXEC, "%s", model->description.unconverted.message);
}
