// SPDX-License-Identifier: MIT
#include <neutron/neutron.h>

const char *neutron_version(void)
{
	return NEUTRON_VERSION;
}
