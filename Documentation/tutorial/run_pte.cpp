// SPDX-License-Identifier: MIT
/*
 * run_pte MODEL OUTPUT_DIRECTORY INPUT...: an ordinary ExecuTorch application, with raw tensors in
 * files. Nothing in it is about Neutron: linking the backend is enough.
 */
#include <err.h>

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>

using namespace executorch::extension;
using namespace executorch::runtime;

static TensorPtr read_tensor(const char *path, const TensorInfo &info)
{
	std::ifstream file(path, std::ios::binary);
	std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});

	if (bytes.size() != info.nbytes())
		errx(1, "%s: cannot read exactly %zu bytes", path, info.nbytes());
	return make_tensor_ptr({ info.sizes().begin(), info.sizes().end() }, std::move(bytes),
			       { info.dim_order().begin(), info.dim_order().end() }, {},
			       info.scalar_type());
}

static void write_tensor(const std::string &path, const executorch::aten::Tensor &tensor)
{
	std::ofstream file(path, std::ios::binary);

	if (!file.write(tensor.const_data_ptr<char>(), tensor.nbytes()).flush())
		err(1, "%s", path.c_str());
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: run_pte MODEL OUTPUT_DIRECTORY INPUT...");

	Module module(argv[1]);
	Result<MethodMeta> meta = module.method_meta("forward");
	std::vector<TensorPtr> tensors;
	std::vector<EValue> inputs;

	if (!meta.ok())
		errx(1, "%s: ExecuTorch error 0x%x", argv[1], unsigned(meta.error()));
	if (meta->num_inputs() != size_t(argc - 3))
		errx(1, "%s takes %zu inputs", argv[1], meta->num_inputs());
	for (size_t i = 0; i < meta->num_inputs(); i++) {
		tensors.push_back(read_tensor(argv[3 + i], *meta->input_tensor_meta(i)));
		inputs.emplace_back(*tensors.back());
	}

	Result<std::vector<EValue>> outputs = module.forward(inputs);

	if (!outputs.ok())
		errx(1, "%s: ExecuTorch error 0x%x", argv[1], unsigned(outputs.error()));
	for (size_t i = 0; i < outputs->size(); i++)
		write_tensor(argv[2] + ("/out" + std::to_string(i) + ".bin"),
			     outputs->at(i).toTensor());
	return 0;
}
