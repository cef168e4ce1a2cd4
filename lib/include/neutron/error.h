/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_ERROR_H
#define NEUTRON_ERROR_H

#define NEUTRON_ERROR_MESSAGE_SIZE 512

/**
 * struct neutron_error - why a call failed
 * @message: one line of printable UTF-8 that names the cause and, where there is one, the remedy
 *
 * A function that can fail returns 0 or a negative errno, and takes a pointer to this structure as
 * its last argument. The pointer may be NULL. The structure is written on failure only.
 */
struct neutron_error {
	char message[NEUTRON_ERROR_MESSAGE_SIZE];
};

#endif
