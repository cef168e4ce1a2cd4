/* SPDX-License-Identifier: MIT */
#ifndef SIM_REPLAY_H
#define SIM_REPLAY_H

#include "sim/sim.h"

/*
 * Move what NXP's microcode would move, by its transfer records and the job's tensor array. Zeros
 * take the place of results. Microcode without records moves nothing.
 */
enum sim_status replay_transfers(const struct sim_job *job, const struct microcode *microcode,
				 struct neutron_error *error);

#endif
