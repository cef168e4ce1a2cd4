// SPDX-License-Identifier: MIT
#include "neutronctl/model.h"

#include <strings.h>

#include "base/error.h"
#include "base/util.h"

static const char *const variant_names[] = {
	[NEUTRON_PAYLOAD_A] = "A",
	[NEUTRON_PAYLOAD_B] = "B",
	[NEUTRON_PAYLOAD_C] = "C",
};

const char *variant_name(enum neutron_payload_variant variant)
{
	return variant_names[variant];
}

static enum neutron_payload_variant variant_named(const char *name)
{
	for (size_t i = NEUTRON_PAYLOAD_A; name && i < ARRAY_SIZE(variant_names); i++)
		if (!strcasecmp(name, variant_names[i]))
			return i;
	return NEUTRON_PAYLOAD_AUTO;
}

void model_check_usage(const struct verb *verb, const struct model_settings *settings)
{
	if (settings->variant && variant_named(settings->variant) == NEUTRON_PAYLOAD_AUTO)
		usage_error(verb, "--variant takes A, B or C, not '%s'", settings->variant);
}

static int choose_method(struct model *model, const char *name, struct neutron_error *error)
{
	int index = neutron_model_find_method(model->parsed, name, error);

	if (index < 0)
		return index;
	model->method = model->info->methods[index];
	return 0;
}

int model_parse(struct model *model, const char *name, struct neutron_blob data,
		const struct model_settings *settings, struct neutron_error *error)
{
	struct neutron_model_options options = {
		.size = sizeof(options),
		.target = settings->target,
		.variant = variant_named(settings->variant),
	};
	int ret = neutron_model_from_memory(data.data, data.size, &options, &model->parsed, error);

	model->path = name;
	if (ret == -ENOTUNIQ)
		error_prepend(error, "--variant A or B is needed");
	if (!ret) {
		model->info = neutron_model_get_info(model->parsed);
		ret = choose_method(model, settings->method, error);
	}
	return ret ? failure_in(error, ret, "%s", name) : 0;
}

int model_open(struct model *model, const char *path, const struct model_settings *settings,
	       struct neutron_error *error)
{
	int ret = infile_open(&model->file, path, MODEL_FILE_LIMIT, error);

	if (ret)
		return ret;
	return model_parse(model, path, (struct neutron_blob){ model->file.data, model->file.size },
			   settings, error);
}

void model_close(struct model *model)
{
	neutron_model_free(model->parsed);
	infile_close(&model->file);
	*model = (struct model){ 0 };
}

int check_graph_number(const struct neutron_model_info *info, uint32_t graph,
		       struct neutron_error *error)
{
	if (graph < info->graph_count)
		return 0;
	return failure(error, -ERANGE, "there is no graph %u: the last is graph %u", graph,
		       info->graph_count - 1);
}
