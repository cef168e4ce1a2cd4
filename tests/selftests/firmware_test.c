// SPDX-License-Identifier: MIT
/* Bad firmware files, and a log ring that the firmware has corrupted. */
#include <ctype.h>
#include <fcntl.h>
#include <stddef.h>

#include "firmware/image.h"
#include "support/guest/fixture.h"

#define IMAGE_NAME "neutron-selftest.elf"
/* The kernel searches the first process's root, which need not be ours. */
#define IMAGE_PATH "/proc/1/root/lib/firmware/" IMAGE_NAME

static const struct firmware_board board = { .image = IMAGE_NAME };

static bool install_image(const void *image, size_t size)
{
	const int fd = open(IMAGE_PATH, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	const bool written = write(fd, image, size) == (ssize_t)size;

	return !close(fd) && written;
}

FIXTURE(image)
{
	struct npu npu;
	int fd;
	struct job job;
};

/* One field gets a new value, or the file is cut at @offset, or there is no file. */
FIXTURE_VARIANT(image)
{
	size_t offset, size;
	uint32_t value;
	int error;
};

#define FIELD(member) offsetof(struct firmware_image, member), sizeof(firmware_image.member)
#define CHANGED(name, member, value)           \
	FIXTURE_VARIANT_ADD(image, name)       \
	{                                      \
		FIELD(member), value, -ENOEXEC \
	}
#define CUT(name, member, extra)                                                  \
	FIXTURE_VARIANT_ADD(image, name)                                          \
	{                                                                         \
		offsetof(struct firmware_image, member) + (extra), 0, 0, -ENOEXEC \
	}

FIXTURE_VARIANT_ADD(image, missing){ .error = -ENOPKG };
CUT(cut_in_header, header, 20);
CUT(cut_in_table, segments[IMAGE_DATA], 4);
CUT(cut_in_code, code, 100);
CUT(cut_in_data, data, 44);
CHANGED(bad_magic, header.e_ident[1], 'e');
CHANGED(elf64, header.e_ident[EI_CLASS], ELFCLASS64);
CHANGED(big_endian, header.e_ident[EI_DATA], ELFDATA2MSB);
CHANGED(no_segments, header.e_phnum, 0);
CHANGED(too_many_segments, header.e_phnum, 0xffff);
CHANGED(short_entries, header.e_phentsize, 8);
CHANGED(table_offset_wraps, header.e_phoff, 0xffffffe0);
CHANGED(empty_code, segments[IMAGE_CODE].p_memsz, 0);
CHANGED(more_data_than_room, segments[IMAGE_CODE].p_memsz, 4);
CHANGED(file_offset_wraps, segments[IMAGE_CODE].p_offset, 0xffffff00);
CHANGED(code_too_large, segments[IMAGE_CODE].p_memsz, NEUTRON_VIRT_ITCM_SIZE + 1);
CHANGED(size_wraps, segments[IMAGE_DATA].p_memsz, 0xffffff80);
CHANGED(past_the_end_of_dtcm, segments[IMAGE_DATA].p_paddr, NEUTRON_VIRT_DTCM + 0x7f00);
CHANGED(between_the_tcms, segments[IMAGE_DATA].p_paddr, 0x20000);
CHANGED(ddr_segment, segments[IMAGE_DATA].p_paddr, 0x50000);

FIXTURE_SETUP(image)
{
	struct firmware_image bad = firmware_image;

	memcpy((char *)&bad + variant->offset, &variant->value, variant->size);
	unlink(IMAGE_PATH);
	if (variant->error != -ENOPKG)
		ASSERT_TRUE(install_image(&bad, variant->size ? sizeof(bad) : variant->offset));
	SET_UP_NPU_AND_JOB(&board, NULL);
}

FIXTURE_TEARDOWN(image)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
	unlink(IMAGE_PATH);
}

TEST_F(image, is_refused_until_replaced)
{
	EXPECT_EQ(variant->error, job_start(&self->job));
	EXPECT_EQ(0, npu_counters(&self->npu).boots);
	ASSERT_TRUE(install_image(&firmware_image, sizeof(firmware_image)));
	EXPECT_EQ(0, job_run(&self->job));
}

FIXTURE(file)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_SETUP(file)
{
}

FIXTURE_TEARDOWN(file)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
	unlink(IMAGE_PATH);
}

/* A fence waits for recovery, so recovery must not wait for a file system. */
TEST_F(file, is_not_read_again_for_recovery_or_resume)
{
	ASSERT_TRUE(install_image(&firmware_image, sizeof(firmware_image)));
	SET_UP_NPU_AND_JOB(&board, NULL);
	ASSERT_EQ(0, job_run(&self->job));
	ASSERT_EQ(0, unlink(IMAGE_PATH));

	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_HALT, .fault_count = 1));
	EXPECT_EQ(-EFAULT, job_run(&self->job));
	EXPECT_EQ(0, job_run(&self->job));
	ASSERT_TRUE(npu_power_off(&self->npu));
	EXPECT_EQ(0, job_run(&self->job));
}

TEST_F(file, with_one_wrong_bit_is_noticed_by_the_firmware)
{
	struct firmware_image bad = firmware_image;

	bad.code[100] ^= 1;
	ASSERT_TRUE(install_image(&bad, sizeof(bad)));
	SET_UP_NPU_AND_JOB(&board, &(struct firmware_behaviour){ .hardware = NEUTRON_VIRT_QUIET });
	ASSERT_EQ(0, job_start(&self->job));
	ASSERT_TRUE(eventually(npu_counters(&self->npu).violations));
	EXPECT_EQ(0, npu_counters(&self->npu).jobs);
	EXPECT_EQ(-EPROTO, npu_destroy(&self->npu));
}

static char log_text[64 * 1024];

static bool read_log(const struct npu *npu)
{
	const ssize_t length = npu_read_debugfs(npu, "fw_log", log_text, sizeof(log_text));

	for (ssize_t i = 0; i < length; i++) {
		if (!isprint((unsigned char)log_text[i]) && log_text[i] != '\n' &&
		    log_text[i] != '\t')
			return false;
	}
	return length >= 0;
}

FIXTURE(ring)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_VARIANT(ring)
{
	enum log_fault fault;
	const char *remark;
};

FIXTURE_VARIANT_ADD(ring, absent){ LOG_ABSENT, "" };
FIXTURE_VARIANT_ADD(ring, bad_geometry){ LOG_BAD_GEOMETRY, "corrupt" };
FIXTURE_VARIANT_ADD(ring, bad_tail){ LOG_BAD_TAIL, "corrupt" };
FIXTURE_VARIANT_ADD(ring, bad_head){ LOG_BAD_HEAD, "corrupt" };
FIXTURE_VARIANT_ADD(ring, garbage){ LOG_GARBAGE, "?" };

FIXTURE_SETUP(ring)
{
	const struct firmware_behaviour behaviour = { .log_fault = variant->fault,
						      .log_jobs = true };

	SET_UP_NPU_AND_JOB(NULL, &behaviour);
}

FIXTURE_TEARDOWN(ring)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

TEST_F(ring, harms_nothing)
{
	for (int i = 0; i < 6; i++) {
		EXPECT_EQ(0, job_run(&self->job));
		EXPECT_TRUE(read_log(&self->npu));
	}
	EXPECT_TEXT(log_text, variant->remark);

	ASSERT_EQ(0, npu_behave(&self->npu, .log_fault = variant->fault, .fault = FAULT_HALT));
	EXPECT_EQ(-EFAULT, job_run(&self->job));

	ASSERT_EQ(0, npu_behave(&self->npu));
	ASSERT_EQ(0, job_run(&self->job));
	ASSERT_TRUE(read_log(&self->npu));
	ASSERT_EQ(0, firmware_print(self->npu.firmware, "well again\n"));
	ASSERT_TRUE(read_log(&self->npu));
	EXPECT_TEXT(log_text, "well again\n");
}

TEST_F(file, log_wraps_and_outlasts_the_power)
{
	char line[128];

	SET_UP_NPU_AND_JOB(NULL, NULL);
	ASSERT_EQ(0, job_run(&self->job));
	for (int i = 0; i < 100; i++) {
		snprintf(line, sizeof(line), "line %090d\n", i);
		ASSERT_EQ(0, firmware_print(self->npu.firmware, line));
		if (i % 16 == 0)
			ASSERT_TRUE(read_log(&self->npu));
	}
	ASSERT_TRUE(npu_power_off(&self->npu));
	ASSERT_TRUE(read_log(&self->npu));
	for (int i = 0; i < 100; i++) {
		snprintf(line, sizeof(line), "\nline %090d\n", i);
		ASSERT_NE(NULL, strstr(log_text, line));
	}
	EXPECT_FALSE(npu_counters(&self->npu).powered);
}

TEST_HARNESS_MAIN
