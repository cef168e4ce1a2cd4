// SPDX-License-Identifier: MIT
#include "compiler/compiler.h"

#include "base/error.h"
#include "compiler/tflite/tflite.h"
#include "format/description.h"
#include "format/pte.h"
#include "format/tflite.h"

/* The library says best what is wrong with a file that is neither a .tflite nor a .pte. */
static int refuse_container(struct neutron_blob file, struct neutron_error *error)
{
	struct description description = { 0 };
	int ret = describe_file(&description, file, error);

	description_release(&description);
	if (ret && ret != -ENOTUNIQ)
		return ret;
	return failure(error, -ENOEXEC,
		       "this is the bare payload of one converted graph, not a .tflite or a .pte");
}

int compile_model(const void *data, size_t size, const struct compile_options *options,
		  struct compile_result *result, struct neutron_error *error)
{
	struct neutron_blob file = { data, size };

	*result = (struct compile_result){ 0 };
	if (fb_has_identifier(file, TFLITE_IDENTIFIER))
		return tflite_convert(data, size, options, result, error);
	if (fb_has_identifier(file, PTE_IDENTIFIER))
		return aot_compile(data, size, options, result, error);
	return refuse_container(file, error);
}

int plan_load(const void *data, size_t size, const char *method, struct plan *plan,
	      struct neutron_error *error)
{
	struct neutron_blob file = { data, size };

	*plan = (struct plan){ 0 };
	if (fb_has_identifier(file, PTE_IDENTIFIER))
		return aot_load_plan(data, size, method, plan, error);
	if (!fb_has_identifier(file, TFLITE_IDENTIFIER))
		return refuse_container(file, error);
	if (method)
		return failure(error, -EINVAL, "a .tflite has no methods to choose from");
	return tflite_load_plan(data, size, plan, error);
}
