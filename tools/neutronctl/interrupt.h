/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_INTERRUPT_H
#define NEUTRONCTL_INTERRUPT_H

/*
 * From now on, Ctrl-C and its like end the program through exit(), where libneutron lets the running
 * job finish. NXP's driver corrupts memory if a process dies during a job.
 */
void interrupt_through_exit(void);

#endif
