/* SPDX-License-Identifier: MIT */
#ifndef VIRTD_OPTIONS_H
#define VIRTD_OPTIONS_H

#include <stdio.h>

#include "firmware/firmware.h"

struct options {
	struct firmware_board board;
	struct firmware_behaviour behaviour;
	const char *pid_file;
	bool background;
	bool help;
	bool version;
};

int options_parse(int argc, char **argv, struct options *options, struct neutron_error *error);
void options_print_help(FILE *stream);

#endif
