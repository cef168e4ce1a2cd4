// SPDX-License-Identifier: MIT
#include "support/guest/vendor_fixture.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define ELEMENTS 256
#define ADDEND 3
#define USUAL_TIMEOUT_MS 5000

int vendor_set_timeout(unsigned int ms)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", ms);
	return write_text("/sys/module/neutron_virt/parameters/vendor_timeout_ms", text);
}

int vendor_rig_open(struct vendor_rig *rig, enum neutron_virt_vendor generation,
		    const struct firmware_behaviour *behaviour)
{
	int ret;

	*rig = (struct vendor_rig){ .generation = generation, .node = -1 };
	ret = npu_create(&rig->npu, &(struct firmware_board){ .vendor = generation }, behaviour);
	ret = ret ?: vendor_set_timeout(PATIENCE_MS);
	if (ret)
		return ret;
	rig->node = npu_open(&rig->npu);
	return rig->node < 0 ? rig->node : 0;
}

int vendor_rig_prepare(struct vendor_rig *rig, bool careful)
{
	int ret = client_buffer_create(&rig->buffer, rig->node, VENDOR_RIG_BYTES);

	if (!ret && careful && rig->generation >= NEUTRON_VIRT_VENDOR_B)
		ret = client_load_firmware(&rig->buffer, "", 0);
	rig->plan = tiny_job_plan(ELEMENTS);
	ret = ret ?: tiny_job_write(&rig->plan, rig->buffer.data, ADDEND);
	if (!ret && careful && rig->generation >= NEUTRON_VIRT_VENDOR_C)
		ret = client_sync(&rig->buffer, 0, VENDOR_RIG_BYTES, false);
	rig->job = (struct client_job){
		.tensor_array = rig->plan.tensor_array,
		.microcode = rig->plan.microcode,
		.tensor_count = rig->plan.tensor_count,
		.base = rig->buffer.address | 0x1ff00,
		.buffer_fd = rig->buffer.fd,
		.input = rig->plan.input,
		.input_size = ELEMENTS,
		.output = rig->plan.output,
		.output_size = ELEMENTS,
	};
	return ret;
}

int vendor_rig_destroy(struct vendor_rig *rig)
{
	bool is_clean;

	if (!rig->npu.firmware)
		return 0;
	client_buffer_destroy(&rig->buffer);
	if (rig->node >= 0)
		close(rig->node);
	npu_unplug(&rig->npu);
	is_clean = npu_holds_nothing(&rig->npu);
	vendor_set_timeout(USUAL_TIMEOUT_MS);
	return npu_destroy(&rig->npu) ?: is_clean ? 0 : -EBUSY;
}

static uint8_t input_value(const struct vendor_rig *rig, uint32_t index)
{
	return (rig->round + index) % 100;
}

int vendor_rig_submit(struct vendor_rig *rig)
{
	static const unsigned long bytes[] = {
		[NEUTRON_VIRT_VENDOR_A] = 28, [NEUTRON_VIRT_VENDOR_B] = 36,
		[NEUTRON_VIRT_VENDOR_C] = 52, [NEUTRON_VIRT_VENDOR_EARLY_D] = 68,
		[NEUTRON_VIRT_VENDOR_D] = 68, [NEUTRON_VIRT_VENDOR_D2] = 68,
	};

	rig->round++;
	for (uint32_t i = 0; i < ELEMENTS; i++)
		rig->buffer.data[rig->plan.input + i] = input_value(rig, i);
	return client_submit(rig->node, CLIENT_INFERENCE_CREATE(bytes[rig->generation]), &rig->job);
}

bool vendor_rig_is_right(const struct vendor_rig *rig)
{
	for (uint32_t i = 0; i < ELEMENTS; i++) {
		if (rig->buffer.data[rig->plan.output + i] != input_value(rig, i) + ADDEND)
			return false;
	}
	return true;
}

int vendor_rig_run(struct vendor_rig *rig)
{
	const int job = vendor_rig_submit(rig);
	bool is_right;

	if (job < 0)
		return job;
	is_right = client_wait(job, PATIENCE_MS) == POLLIN &&
		   client_state(job).status == CLIENT_DONE && vendor_rig_is_right(rig);
	close(job);
	return is_right ? 0 : -EBADMSG;
}
