/* SPDX-License-Identifier: MIT */
/* The ExecuTorch front end: from a quantised .pte to one with Neutron delegates. */
#ifndef COMPILER_PTE_PTE_H
#define COMPILER_PTE_PTE_H

#include <signal.h>

#include "compiler/compile.h"
#include "ir/ir.h"
#include "compiler/pte/pack.h"

#define PTE_CONVERTER_TIMEOUT_SECONDS 600

enum pte_file_kind {
	PTE_INTERMEDIATE, /* a partition's .tflite, before or after conversion */
	PTE_KERNEL_SELECTION,
};

/* What a front end knows about an instruction that the file does not say. */
struct pte_note {
	const char *name; /* of its node in the graph */
	const char *barred; /* why it must stay on the host, or NULL */
};

/* Zero-initialise it for the defaults. The first group is the compile spec, with the target. */
struct pte_compile_options {
	const char *output_format; /* NULL means "tflite", the only one */
	const char *compile_flags; /* for the external converter, separated by spaces */
	const char *operators_not_to_delegate; /* separated by commas */
	bool host_format_conversion; /* use_neutron_for_format_conversion is False */
	bool fetch_constants_to_sram;
	bool dump_kernel_selection_code;

	bool allow_no_op_partitions;
	bool fuse_quantization; /* the calls take and give float tensors where they can */
	bool report_only; /* stop after partitioning; the graphs have no sizes */
	const char *method; /* NULL means every method that is quantised */

	/* For a front end that makes programs of one method from its own graphs. */
	const struct pte_note *notes; /* optional; for each instruction */
	/*
	 * The method is a partition that an earlier compilation chose. The result is then its bare
	 * payload, whose arguments are the method's inputs and outputs.
	 */
	bool as_partition;
	uint32_t first_tag; /* for the names of the by-products */

	/* A program, or a program and arguments separated by spaces. NULL means our own. */
	const char *converter;
	unsigned int converter_timeout; /* seconds for each partition; 0 means the default */
	/* Optional. A signal handler sets it to end the external converter, with -EINTR. */
	const volatile sig_atomic_t *cancel;

	/* Optional. Receives the by-products, each with a file name that has no directory. */
	int (*keep_file)(void *cookie, enum pte_file_kind kind, const char *name, const void *data,
			 size_t size, struct neutron_error *error);
	/* Optional. Receives a sentence about an option that is probably a mistake. */
	void (*warn)(void *cookie, const char *message);
	/* Optional. With profiling: the instructions of the source that each step of a graph does. */
	void (*map_step)(void *cookie, uint32_t step, uint32_t instruction);
	void *cookie;
};

/* Graph N of the report is the partition with the tag "tagN". */
int pte_compile(const void *data, size_t size, const struct compile_options *options,
		struct compile_result *result, struct neutron_error *error);

/* C source that names the kernels in a .tflite's report. Free @text whatever the outcome. */
int pte_kernel_selection(const struct compile_report *report, void **text, size_t *size,
			 struct neutron_error *error);

/* For the manual. Operators count from 1, and 0 stands for all of them. NULL past the last. */
const char *pte_supported_name(unsigned int op);
const char *pte_supported_rule(unsigned int op, bool nxp_only, unsigned int index);

#endif
