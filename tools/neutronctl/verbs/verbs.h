/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_VERBS_H
#define NEUTRONCTL_VERBS_H

#include "neutronctl/command.h"

extern const struct verb compile_verb;

#endif
