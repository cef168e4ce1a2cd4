// SPDX-License-Identifier: GPL-2.0-only
/*
 * The firmware file is an untrusted ELF32. It is turned into an image of the two TCMs before any
 * job exists, so that a boot, which fences wait for, reads no file and allocates nothing.
 */

#include <linux/bitmap.h>
#include <linux/crc32.h>
#include <linux/elf.h>
#include <linux/firmware.h>
#include <linux/property.h>
#include <linux/regmap.h>
#include <linux/slab.h>
#include <linux/unaligned.h>

#include <drm/drm_drv.h>
#include <drm/drm_managed.h>

#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_regs.h"

#define DEFAULT_FIRMWARE "NeutronFirmware.elf"
#define MAX_SEGMENTS 64

#define ITCM_WORDS (NEUTRON_ITCM_SIZE / 4)
#define IMAGE_WORDS (ITCM_WORDS + NEUTRON_DTCM_SIZE / 4)

/* ITCM, then DTCM. */
struct neutron_image {
	__le32 words[IMAGE_WORDS];
	DECLARE_BITMAP(used, IMAGE_WORDS);
};

#define ELF16(header, type, field) get_unaligned_le16((header) + offsetof(type, field))
#define ELF32(header, type, field) get_unaligned_le32((header) + offsetof(type, field))

/* The offset in the image of a range of controller addresses, or -1. */
static long image_offset(u32 address, u32 size)
{
	if (neutron_range_fits(address - NEUTRON_ITCM_ADDRESS, size, NEUTRON_ITCM_SIZE))
		return address - NEUTRON_ITCM_ADDRESS;
	if (neutron_range_fits(address - NEUTRON_DTCM_ADDRESS, size, NEUTRON_DTCM_SIZE))
		return address - NEUTRON_DTCM_ADDRESS + NEUTRON_ITCM_SIZE;
	return -1;
}

/* This and the next return what is wrong with the file, or NULL. */
static const char *add_segment(struct neutron_image *image, const struct firmware *file,
			       const u8 *header)
{
	u32 file_offset = ELF32(header, struct elf32_phdr, p_offset);
	u32 file_size = ELF32(header, struct elf32_phdr, p_filesz);
	u32 size = ELF32(header, struct elf32_phdr, p_memsz);
	long offset;

	if (ELF32(header, struct elf32_phdr, p_type) != PT_LOAD || !size)
		return NULL;
	if (file_size > size)
		return "a segment has more data than room";
	if (file_size && !neutron_range_fits(file_offset, file_size, file->size))
		return "a segment runs past the end of the file";

	offset = image_offset(ELF32(header, struct elf32_phdr, p_paddr), size);
	if (offset < 0)
		return "a segment lies outside ITCM and DTCM";

	memset((u8 *)image->words + offset, 0, size);
	if (file_size)
		memcpy((u8 *)image->words + offset, file->data + file_offset, file_size);
	bitmap_set(image->used, offset / 4, DIV_ROUND_UP(offset + size, 4) - offset / 4);
	return NULL;
}

static const char *parse_elf(struct neutron_image *image, const struct firmware *file)
{
	const u8 *data = file->data;
	u32 table, count;

	if (file->size < sizeof(struct elf32_hdr) || memcmp(data, ELFMAG, SELFMAG))
		return "not an ELF file";
	if (data[EI_CLASS] != ELFCLASS32 || data[EI_DATA] != ELFDATA2LSB)
		return "not a little-endian ELF32 file";

	table = ELF32(data, struct elf32_hdr, e_phoff);
	count = ELF16(data, struct elf32_hdr, e_phnum);
	if (ELF16(data, struct elf32_hdr, e_phentsize) != sizeof(struct elf32_phdr) ||
	    count > MAX_SEGMENTS ||
	    !neutron_range_fits(table, count * sizeof(struct elf32_phdr), file->size))
		return "bad program header table";

	for (u32 i = 0; i < count; i++) {
		const char *flaw =
			add_segment(image, file, data + table + i * sizeof(struct elf32_phdr));

		if (flaw)
			return flaw;
	}

	return bitmap_empty(image->used, ITCM_WORDS) ? "no segment in ITCM" : NULL;
}

/* Any client can cause another attempt, so only a new kind of failure is logged. */
static int refuse(struct neutron_device *ndev, int error, const char *why)
{
	struct drm_neutron_firmware_info *info = &ndev->firmware.info;

	if (info->error != error)
		dev_err(ndev->dev, "firmware %s: %s\n", info->name, why);
	info->error = error;
	return error;
}

static int adopt_file(struct neutron_device *ndev, const struct firmware *file)
{
	struct neutron_firmware *firmware = &ndev->firmware;
	struct neutron_image *image;
	const char *flaw;

	image = kvzalloc(sizeof(*image), GFP_KERNEL);
	if (!image)
		return -ENOMEM;

	flaw = parse_elf(image, file);
	if (flaw) {
		kvfree(image);
		return refuse(ndev, -ENOEXEC, flaw);
	}

	firmware->info.error = 0;
	firmware->info.size = file->size;
	firmware->info.crc32 = ~crc32_le(~0, file->data, file->size);
	firmware->image = image;
	return 0;
}

/* The file may appear long after probe, when the root file system is mounted. */
int neutron_firmware_load(struct neutron_device *ndev)
{
	struct neutron_firmware *firmware = &ndev->firmware;
	const struct firmware *file;
	int ret;

	guard(mutex)(&firmware->lock);

	if (firmware->image)
		return 0;

	ret = request_firmware_direct(&file, firmware->info.name, ndev->dev);
	if (ret == -ENOMEM)
		return ret;
	if (ret)
		return refuse(ndev, -ENOPKG, "cannot be read; install it in /lib/firmware");

	ret = adopt_file(ndev, file);
	release_firmware(file);
	return ret;
}

void neutron_firmware_describe(struct neutron_device *ndev, struct drm_neutron_firmware_info *info)
{
	guard(mutex)(&ndev->firmware.lock);
	*info = ndev->firmware.info;
}

/* The controller must be stopped. */
int neutron_firmware_upload(struct neutron_device *ndev)
{
	const struct neutron_image *image = ndev->firmware.image;
	unsigned int i;

	for_each_set_bit(i, image->used, IMAGE_WORDS) {
		u32 word = le32_to_cpu(image->words[i]);
		int ret;

		if (i < ITCM_WORDS)
			ret = regmap_write(ndev->core.itcm, 4 * i, word);
		else
			ret = regmap_write(ndev->core.dtcm, 4 * (i - ITCM_WORDS), word);
		if (ret)
			return ret;
	}

	return 0;
}

static void free_image(struct drm_device *drm, void *unused)
{
	kvfree(to_neutron_device(drm)->firmware.image);
}

int neutron_firmware_init(struct neutron_device *ndev)
{
	struct neutron_firmware *firmware = &ndev->firmware;
	const char *name = DEFAULT_FIRMWARE;
	int ret;

	mutex_init(&firmware->lock);

	device_property_read_string(ndev->dev, "firmware-name", &name);
	if (strscpy(firmware->info.name, name) < 0)
		return dev_err_probe(ndev->dev, -ENAMETOOLONG, "firmware-name is too long\n");

	ret = drmm_add_action(&ndev->drm, free_image, NULL);
	if (ret)
		return ret;

	/* Without an image the device still answers queries, which tell the user what is wrong. */
	return neutron_firmware_load(ndev) == -ENOMEM ? -ENOMEM : 0;
}

MODULE_FIRMWARE(DEFAULT_FIRMWARE);
