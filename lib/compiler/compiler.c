// SPDX-License-Identifier: MIT
#include "compiler/compiler.h"

#include "base/error.h"
#include "compiler/tflite/tflite.h"
#include "format/description.h"
#include "format/pte.h"
#include "format/target.h"
#include "format/tflite.h"

int compile_check_target(const char *name, struct neutron_error *error)
{
	return target_find(name, error) ? 0 : -EINVAL;
}

static int try_loading(struct neutron_blob file, struct neutron_error *error)
{
	struct description description = { 0 };
	int ret = describe_file(&description, file, error);

	description_release(&description);
	return ret;
}

/* The library says best what is wrong with a file that is neither a .tflite nor a .pte. */
static int refuse_container(struct neutron_blob file, struct neutron_error *error)
{
	int ret = try_loading(file, error);

	if (ret && ret != -ENOTUNIQ)
		return ret;
	return failure(error, -ENOEXEC,
		       "this is the bare payload of one converted graph, not a .tflite or a .pte");
}

int compile_model(const void *data, size_t size, const struct compile_options *options,
		  struct compile_result *result, struct neutron_error *error)
{
	struct neutron_blob file = { data, size };
	int ret;

	*result = (struct compile_result){ 0 };
	if (fb_has_identifier(file, TFLITE_IDENTIFIER))
		ret = tflite_convert(data, size, options, result, error);
	else if (fb_has_identifier(file, PTE_IDENTIFIER))
		ret = pte_compile(data, size, options, result, error);
	else
		ret = refuse_container(file, error);
	if (ret || !result->data)
		return ret;

	/* The graphs add tensors, operands and names, which may take a model past the limits. */
	ret = try_loading((struct neutron_blob){ result->data, result->size }, error);
	return ret ? failure_in(error, ret, "the converted model would not load") : 0;
}
