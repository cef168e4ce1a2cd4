/* SPDX-License-Identifier: MIT */
#ifndef VIRTD_OPTIONS_H
#define VIRTD_OPTIONS_H

#include "firmware/firmware.h"

struct options {
	struct firmware_board board;
	struct firmware_behaviour behaviour;
	const char *pid_file;
	bool background;
};

/* Exits after --help and --version, and on wrong usage. */
void options_parse(int argc, char **argv, struct options *options);

#endif
