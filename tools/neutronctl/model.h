/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_MODEL_H
#define NEUTRONCTL_MODEL_H

#include <neutron/model.h>

#include "compiler/compiler.h"
#include "neutronctl/command.h"
#include "neutronctl/infile.h"

/* What a model's bytes may not say. */
struct model_settings {
	const char *method;
	const char *target;
	const char *variant;
};

/* clang-format off */
#define MODEL_OPTIONS(settings) \
	{ "method", 0, "NAME", "this method of a .pte or signature of a .tflite " \
	  "(default: forward, or the first)", \
	  .text = &(settings)->method }, \
	{ "target", 0, "NAME", "the target of a model that names none", \
	  .text = &(settings)->target }, \
	{ "variant", 0, "A|B|C", "the payload's variant, where its bytes fit two", \
	  .text = &(settings)->variant }
/* clang-format on */

struct model {
	const char *path;
	struct infile file;
	struct neutron_model *parsed;
	const struct neutron_model_info *info;
	const struct neutron_method *method;
};

/* NULL for a graph that has no payload. */
const char *variant_name(enum neutron_payload_variant variant);

/* Exit if the settings are wrong whatever the model. */
void model_check_usage(const struct verb *verb, const struct model_settings *settings);

/* Close @model whatever the outcome of these two. The second borrows @data. */
int model_open(struct model *model, const char *path, const struct model_settings *settings,
	       struct neutron_error *error);
int model_parse(struct model *model, const char *name, struct neutron_blob data,
		const struct model_settings *settings, struct neutron_error *error);
void model_close(struct model *model);

int check_graph_number(const struct neutron_model_info *info, uint32_t graph,
		       struct neutron_error *error);

#endif
