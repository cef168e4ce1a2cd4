// SPDX-License-Identifier: MIT
/*
 * The build cuts this object's section out as the firmware file, so it needs neither a RISC-V
 * toolchain nor a program that runs on the build machine. Nothing executes the code. The image is
 * shaped to catch a careless loader: sizes that are no multiple of a word, tails to be zeroed,
 * virtual addresses that differ from the physical ones, and segments to be skipped.
 */
#include <stddef.h>

#include <misc/neutron_virt.h>

#include "firmware/image.h"

/* addi x0, x0, n: a RISC-V no-op, and a different one for every word. */
#define NOP(n) ((n) << 20 | 0x13)
#define NOPS_4(n) NOP(n), NOP((n) + 1), NOP((n) + 2), NOP((n) + 3)
#define NOPS_16(n) NOPS_4(n), NOPS_4((n) + 4), NOPS_4((n) + 8), NOPS_4((n) + 12)
#define NOPS_64(n) NOPS_16(n), NOPS_16((n) + 16), NOPS_16((n) + 32), NOPS_16((n) + 48)

#define BANNER "Neutron virtual NPU firmware image, format 1."
#define NOT_A_TCM 0x80000000

__attribute__((section(".firmware"))) const struct firmware_image firmware_image = {
	.header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = EM_RISCV,
		.e_version = EV_CURRENT,
		.e_phoff = offsetof(struct firmware_image, segments),
		.e_ehsize = sizeof(Elf32_Ehdr),
		.e_phentsize = sizeof(Elf32_Phdr),
		.e_phnum = IMAGE_SEGMENTS,
	},
	.segments = {
		[IMAGE_CODE] = {
			.p_type = PT_LOAD,
			.p_offset = offsetof(struct firmware_image, code),
			.p_paddr = NEUTRON_VIRT_ITCM,
			.p_filesz = sizeof(firmware_image.code) - 1,
			.p_memsz = sizeof(firmware_image.code) + 16,
			.p_flags = PF_R | PF_X,
		},
		[IMAGE_NOTE] = { .p_type = PT_NOTE, .p_paddr = NOT_A_TCM, .p_memsz = 4 },
		[IMAGE_EMPTY] = { .p_type = PT_LOAD, .p_paddr = NOT_A_TCM },
		[IMAGE_DATA] = {
			.p_type = PT_LOAD,
			.p_offset = offsetof(struct firmware_image, data),
			.p_vaddr = NOT_A_TCM,
			.p_paddr = NEUTRON_VIRT_DTCM + 0x100,
			.p_filesz = sizeof(BANNER) - 1,
			.p_memsz = 0x200,
			.p_flags = PF_R | PF_W,
		},
	},
	.code = { NOPS_64(1), NOPS_64(65), NOPS_64(129), NOPS_64(193) },
	.data = BANNER "Not loaded.",
};
