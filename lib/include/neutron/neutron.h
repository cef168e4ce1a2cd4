/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_NEUTRON_H
#define NEUTRON_NEUTRON_H

#include <neutron/convert.h>
#include <neutron/device.h>
#include <neutron/error.h>
#include <neutron/job.h>
#include <neutron/model.h>
#include <neutron/session.h>
#include <neutron/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * neutron_version() - get the library's version
 *
 * Return: a constant string of the form "MAJOR.MINOR.PATCH".
 */
const char *neutron_version(void);

#ifdef __cplusplus
}
#endif

#endif
