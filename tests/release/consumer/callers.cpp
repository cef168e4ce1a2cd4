// SPDX-License-Identifier: MIT
/* The ways in which releases of NXP's LiteRT delegate use the header. */
#include <vector>

extern "C" {
#include <neutron/NeutronDriver.h>
}

static bool is_unsupported(NeutronError error)
{
	ERROR_COMPONENT_ID component = static_cast<ERROR_COMPONENT_ID>(GET_ERROR_COMPONENT(error));
	ERROR_CATEGORY_DRIVER category =
		static_cast<ERROR_CATEGORY_DRIVER>(GET_ERROR_CATEGORY(error));

	return component == ERROR_COMPONENT_DRIVER && category == ERROR_CATEGORY_DRIVER_UNSUPPORTED;
}

template <typename Size> static NeutronError prepare_with()
{
	std::vector<Size> inputs(1), outputs(1);
	NeutronModelHandle handle;

	return neutronCustomPrepare(inputs.data(), 1, outputs.data(), 1, "", 0, &handle);
}

int main()
{
	ERROR_CATEGORY_FW generic = ERROR_CATEGORY_FW_GENERIC;

	return generic || !is_unsupported(prepare_with<int32_t>()) ||
	       !is_unsupported(prepare_with<uint32_t>()) ||
	       !is_unsupported(neutronCustomPrepare(nullptr, 0, nullptr, 0, nullptr, 0, nullptr));
}
