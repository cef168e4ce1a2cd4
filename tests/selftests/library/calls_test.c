// SPDX-License-Identifier: MIT
/* What a healthy kernel rarely answers: each ioctl fails in turn, or its real reply is altered. */
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/util.h"
#include "board.h"

#define FUTURE_STATUS 99

static struct neutron_error error;

/* For this thread alone: the firmware's threads make ioctls too. */
static _Thread_local struct {
	int countdown, code;
	unsigned long request;
	int (*alter)(void *reply); /* returns an errno */
} sabotage;

/* This takes the place of libc's, for libdrm too. */
int ioctl(int fd, unsigned long request, ...)
{
	bool gives_back = request == DRM_IOCTL_GEM_CLOSE || request == DRM_IOCTL_SYNCOBJ_DESTROY;
	va_list arguments;
	void *argument;
	int ret;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (!gives_back && sabotage.countdown && !--sabotage.countdown) {
		errno = sabotage.code ?: ENOSR;
		return -1;
	}
	ret = (int)syscall(SYS_ioctl, fd, request, argument);
	if (ret || request != sabotage.request)
		return ret;
	sabotage.request = 0;
	errno = sabotage.alter(argument);
	return errno ? -1 : 0;
}

static void alter_next(unsigned long request, int (*alter)(void *reply))
{
	sabotage.request = request;
	sabotage.alter = alter;
}

static void assert_holds_no_buffer(const struct neutron_device *device)
{
	char path[64], text[1024];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", neutron_device_get_info(device)->fd);
	assert_true(read_text(path, text, sizeof(text)) > 0);
	assert_non_null(strstr(text, "drm-driver:\tneutron"));
	assert_true(!strstr(text, "drm-total-memory") || strstr(text, "drm-total-memory:\t0\n"));
}

static int open_and_run(void)
{
	struct sim_fixture rig = { .file = USUAL_ADDER };
	int ret;

	assert_ok(neutron_model_from_memory(rig.file.data, rig.file.size, NULL, &rig.model, &error),
		  &error);
	rig.graph = neutron_model_get_info(rig.model)->graphs[0];
	ret = neutron_device_open(npu.paths.node, NULL, &rig.device, &error);
	ret = ret ?: neutron_session_create(rig.device, rig.graph, NULL, &rig.session, &error);
	if (rig.device && !rig.session)
		assert_holds_no_buffer(rig.device);
	ret = ret ?: neutron_job_create(rig.session, &rig.job, &error);
	ret = ret ?: adder_run(rig.job, 1, &error);
	sim_fixture_destroy(&rig);
	return ret;
}

static void each_failed_ioctl_is_named_and_nothing_is_kept(void **state)
{
	static const char *const actions[] = {
		"ask for its driver",  "ask for its driver", "query the device",
		"create a job buffer", "sync a job buffer",  "create a syncobj",
		"submit a job",	       "wait for a job",
	};
	int descriptors = count_descriptors();

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		sabotage.countdown = (int)i + 1;
		assert_refused(open_and_run(), -ENOSR, &error, actions[i]);
		assert_non_null(strstr(error.message, strerror(ENOSR)));
		assert_int_equal(count_descriptors(), descriptors);
	}
	sabotage.countdown = ARRAY_SIZE(actions) + 1;
	assert_ok(open_and_run(), &error);
	sabotage.countdown = 0;
}

static void a_lack_of_memory_has_its_remedy(void **state)
{
	sabotage.countdown = 4;
	sabotage.code = ENOSPC;
	assert_refused(open_and_run(), -ENOMEM, &error, "use fewer jobs");
	sabotage.code = 0;
}

static int name_another_driver(void *reply)
{
	struct drm_version *version = reply;

	/* The first call only asks for the lengths. */
	if (version->name)
		memcpy(version->name, "rocket", sizeof("rocket"));
	else
		alter_next(DRM_IOCTL_VERSION, name_another_driver);
	return 0;
}

static int lack_the_ioctl(void *reply)
{
	return ENOTTY;
}

static int allow_one_page(void *reply)
{
	uintptr_t info = ((struct drm_neutron_query *)reply)->pointer;

	((struct drm_neutron_device_info *)info)->max_bo_size = 4096;
	return 0;
}

static int misplace_the_mapping(void *reply)
{
	((struct drm_neutron_create_bo *)reply)->map_offset = 0;
	return 0;
}

static void another_driver_or_a_bad_mapping_is_refused(void **state)
{
	alter_next(DRM_IOCTL_VERSION, name_another_driver);
	assert_refused(open_and_run(), -ENOTTY, &error, "its driver is rocket");
	alter_next(DRM_IOCTL_NEUTRON_QUERY, lack_the_ioctl);
	assert_refused(open_and_run(), -ENOTSUP, &error, "like NXP's own");
	alter_next(DRM_IOCTL_NEUTRON_QUERY, allow_one_page);
	assert_refused(open_and_run(), -E2BIG, &error, "allows 0 MiB");
	alter_next(DRM_IOCTL_NEUTRON_CREATE_BO, misplace_the_mapping);
	assert_refused(open_and_run(), -EINVAL, &error, "cannot map a job buffer");
}

static uint32_t next_status;

static int report_next_status(void *reply)
{
	((struct drm_neutron_wait *)reply)->status = next_status;
	return 0;
}

static void rare_and_future_statuses_are_failures(void **state)
{
	static const struct {
		uint32_t status;
		int code;
		const char *cause;
	} cases[] = {
		{ DRM_NEUTRON_STATUS_CANCELLED, -ECANCELED, "submit it again" },
		{ DRM_NEUTRON_STATUS_NO_MEMORY, -ENOMEM, "no memory to start the job" },
		{ DRM_NEUTRON_STATUS_UNPLUGGED, -ENODEV, "is gone" },
		{ FUTURE_STATUS, -EIO, "unknown status 99" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		next_status = cases[i].status;
		alter_next(DRM_IOCTL_NEUTRON_WAIT, report_next_status);
		assert_refused(open_and_run(), cases[i].code, &error, cases[i].cause);
	}
}

static void a_descriptor_that_cannot_be_armed_wakes_early(void **state)
{
	struct sim_fixture rig = sim_fixture_create(npu.paths.node, USUAL_ADDER, SESSION());

	npu_behave(&npu, .hold = true);
	assert_ok(adder_start(rig.job, 1, &error), &error);
	sabotage.countdown = 1;
	assert_true(becomes_readable(neutron_job_get_fd(rig.job, &error), 0));
	assert_int_equal(neutron_job_wait(rig.job, 0, &error), -EINPROGRESS);
	npu_behave(&npu);
	assert_ok(adder_finish(rig.job, 1, &error), &error);
	sim_fixture_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BOARD_TEST(each_failed_ioctl_is_named_and_nothing_is_kept),
		BOARD_TEST(a_lack_of_memory_has_its_remedy),
		BOARD_TEST(another_driver_or_a_bad_mapping_is_refused),
		BOARD_TEST(rare_and_future_statuses_are_failures),
		BOARD_TEST(a_descriptor_that_cannot_be_armed_wakes_early),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
