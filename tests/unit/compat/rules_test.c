// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"
#include "node.h"

static int8_t input[ADDER_ELEMENTS], output[ADDER_ELEMENTS];
static const NeutronDataConfig data = {
	.inputs = (const void *[]){ input },
	.outputs = (void *[]){ output },
};

static void structures_have_nxps_layout(void **state)
{
	if (sizeof(void *) != 8)
		skip();
	assert_int_equal(sizeof(NeutronModelConfig), 40);
	assert_int_equal(offsetof(NeutronModelConfig, kernels), 16);
	assert_int_equal(offsetof(NeutronModelConfig, timeoutSeconds), 24);
	assert_int_equal(sizeof(NeutronDataConfig), 32);
	assert_int_equal(offsetof(NeutronDataConfig, outputs), 8);
	assert_int_equal(sizeof(NeutronTraceConfig), 24);
	assert_int_equal(sizeof(NeutronConfig), 16);
	assert_int_equal(sizeof(NeutronSdkVersion), 32);
	assert_int_equal(offsetof(NeutronSdkVersion, hashUint32), 24);
}

static void errors_have_nxps_encoding(void **state)
{
	/* A timeout, as a user of NXP's library reported it. */
	const NeutronError reported = 383307;

	assert_int_equal(GEN_NEUTRON_DRIVER_ERROR(ERROR_CATEGORY_DRIVER_TIMEOUT, 1497), reported);
	assert_int_equal(GET_ERROR_CODE(reported), 1497);
	assert_string_equal(getNeutronErrorComponent(reported), "DRIVER");
	assert_string_equal(getNeutronErrorCategory(reported), "TIMEOUT");
	assert_string_equal(getNeutronErrorComponent(0x2a), "FIRMWARE");
	assert_string_equal(getNeutronErrorCategory(0x2a), "DMAPI_ERROR");
	assert_string_equal(getNeutronErrorComponent(-1), "UNKNOWN");
	assert_string_equal(getNeutronErrorCategory(0xfb), "UNKNOWN");
	assert_string_equal(getNeutronErrorCategory(0x01), "UNKNOWN");
	assert_string_equal(getNeutronErrorCategory(ENONE), "NONE");
	assert_int_equal(GEN_NEUTRON_ERROR(1, 0x1f, -1), 0x7fffff79);
}

static void a_run_can_be_polled_and_waited_for(void **state)
{
	NeutronModelHandle handle = prepare_sample(USUAL_ADDER, 0);
	bool ready = false;

	assert_error(neutronWait(handle, &data), DRIVER_INVALID);
	for (int run = 0; run < 3; run++) {
		adder_fill(input, run);
		assert_none(neutronRunNonBlocking(handle, &data));
		assert_error(neutronRunNonBlocking(handle, &data), DRIVER_INVALID);
		for (ready = !run; !ready; usleep(1000))
			assert_none(neutronIsReady(handle, &ready));
		assert_none(neutronWait(handle, &data));
		assert_true(adder_is_right(output, run));
	}
	assert_none(neutronRunNonBlocking(handle, &data));
	assert_none(neutronModelUnprepare(handle));
}

static void bad_handles_and_pointers_are_refused(void **state)
{
	NeutronModelHandle handle = prepare_sample(USUAL_ADDER, 0), other;
	NeutronDataConfig no_input = { .inputs = (const void *[]){ NULL },
				       .outputs = data.outputs };
	NeutronDataConfig no_outputs = { .inputs = data.inputs };
	bool ready;

	assert_error(neutronRunBlocking(handle, NULL), DRIVER_INVALID);
	assert_error(neutronRunBlocking(handle, &no_input), DRIVER_INVALID);
	assert_error(neutronRunBlocking(handle, &no_outputs), DRIVER_INVALID);
	assert_error(neutronDataSetup(handle, &no_outputs), DRIVER_INVALID);
	assert_error(neutronIsReady(handle, NULL), DRIVER_INVALID);
	assert_error(neutronModelPrepare(NULL, &other), DRIVER_INVALID);
	assert_none(neutronRunBlocking(handle, &data));

	assert_none(neutronModelUnprepare(handle));
	assert_error(neutronModelUnprepare(handle), DRIVER_BAD_HANDLE);
	assert_error(neutronRunBlocking(handle, &data), DRIVER_BAD_HANDLE);
	assert_error(neutronIsReady(NULL, &ready), DRIVER_BAD_HANDLE);
	assert_error(neutronDataSetup(&ready, &no_input), DRIVER_BAD_HANDLE);
}

static void bad_microcode_yields_the_invalid_handle(void **state)
{
	static const struct {
		size_t word;
		int error;
	} cases[] = {
		{ 0, DRIVER_UCODE }, /* the magic */
		{ 1, DRIVER_UCODE }, /* built for another target */
		{ 2, DRIVER_UCODE }, /* an unknown layout */
		{ 9, DRIVER_NO_MEMORY }, /* the scratch size */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct node node = node_create(USUAL_ADDER);
		NeutronModelHandle handle = &node;

		store_u32((uint32_t *)node.config.microcode + cases[i].word, 0xf0000000);
		assert_error(neutronModelPrepare(&node.config, &handle), cases[i].error);
		assert_null(handle);
		node_destroy(&node);
	}
}

static void the_firmwares_error_is_passed_on(void **state)
{
	struct sample file = USUAL_ADDER;
	NeutronModelHandle handle;

	memset(file.data + 16 + 80, 0xff, 32);
	handle = prepare_sample(file, 0);
	assert_error(neutronRunBlocking(handle, &data), FIRMWARE_UCODE);
	assert_none(neutronModelUnprepare(handle));
}

static void init_fails_without_a_device(void **state)
{
	setenv("NEUTRON_DEVICE", "tests/absent", 1);
	assert_int_equal(neutronInit(), ENOENT << 8 | DRIVER_GENERIC);
	setenv("NEUTRON_DEVICE", "/dev/null", 1);
	assert_error(neutronInit(), DRIVER_UNKNOWN_ARCH);
	assert_none(neutronDeinit());
}

static void the_rest_is_unsupported(void **state)
{
	NeutronModelHandle handle = &handle;
	char *trace;
	size_t size;

	assert_error(neutronCustomPrepare(NULL, 0, NULL, 0, input, 1, &handle), DRIVER_UNSUPPORTED);
	assert_null(handle);
	assert_error(neutronCustomExec(handle, &data), DRIVER_UNSUPPORTED);
	assert_error(clean_cache(input, 1), DRIVER_UNSUPPORTED);
	assert_error(matmul(input, 64, input, 1, output, 1, 0), DRIVER_UNSUPPORTED);
	neutronSetTrace(handle, NULL);
	assert_error(neutronGetTrace(handle, &trace, &size), DRIVER_UNSUPPORTED);
	assert_error(neutronLoadFirmware(input, 1), DRIVER_UNSUPPORTED);
	assert_error(neutronSetTriggers(NULL, NULL), DRIVER_UNSUPPORTED);
	assert_error(neutronAbort(), DRIVER_UNSUPPORTED);
}

static void memory_is_aligned_and_the_version_is_ours(void **state)
{
	NeutronSdkVersion version = neutronGetSdkVersion();
	char text[64];

	for (size_t alignment = 0; alignment <= 4096; alignment = alignment ? alignment * 8 : 1) {
		void *memory = neutronMemAlloc(alignment, 100);

		assert_non_null(memory);
		assert_int_equal((uintptr_t)memory % MAX(alignment, 1), 0);
		neutronMemFree(memory);
	}
	assert_null(neutronMemAlloc(3, 100));
	snprintf(text, sizeof(text), "%u.%u.%u", version.major, version.minor, version.patch);
	assert_string_equal(text, NEUTRON_VERSION);
}

static void a_message_is_printed_only_on_request(void **state)
{
	int terminal = dup(STDERR_FILENO), ends[2];
	char text[200] = "";

	assert_int_equal(pipe(ends), 0);
	dup2(ends[1], STDERR_FILENO);
	neutronRunBlocking(NULL, &data);
	setenv("NEUTRON_COMPAT_LOG", "1", 1);
	neutronRunBlocking(NULL, &data);
	unsetenv("NEUTRON_COMPAT_LOG");
	dup2(terminal, STDERR_FILENO);
	close(terminal);
	close(ends[1]);

	assert_true(read(ends[0], text, sizeof(text) - 1) > 0);
	assert_string_equal(text, "libNeutronDriver: the handle is not a prepared model\n");
	close(ends[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(structures_have_nxps_layout),
		cmocka_unit_test(errors_have_nxps_encoding),
		cmocka_unit_test(a_run_can_be_polled_and_waited_for),
		cmocka_unit_test(bad_handles_and_pointers_are_refused),
		cmocka_unit_test(bad_microcode_yields_the_invalid_handle),
		cmocka_unit_test(the_firmwares_error_is_passed_on),
		cmocka_unit_test(init_fails_without_a_device),
		cmocka_unit_test(the_rest_is_unsupported),
		cmocka_unit_test(memory_is_aligned_and_the_version_is_ours),
		cmocka_unit_test(a_message_is_printed_only_on_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
