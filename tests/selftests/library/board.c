// SPDX-License-Identifier: MIT
#include "board.h"

#include <dirent.h>

#include "support/guest/vendor_fixture.h"

struct npu npu;

int board_plug(void **state)
{
	*state = npu.paths.node;
	return npu_create(&npu, NULL, NULL);
}

int board_plug_vendor(void **state)
{
	*state = npu.paths.node;
	return npu_create(&npu, &(struct firmware_board){ .vendor = NEUTRON_VIRT_VENDOR_D }, NULL) ?:
		       vendor_set_timeout(PATIENCE_MS);
}

int board_unplug(void **state)
{
	return npu_destroy(&npu);
}

void board_replace(struct firmware_board board)
{
	assert_int_equal(npu_destroy(&npu), 0);
	assert_int_equal(npu_create(&npu, &board, NULL), 0);
}

int count_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	int count = 0;

	assert_non_null(directory);
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}
