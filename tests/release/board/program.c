// SPDX-License-Identifier: MIT
/*
 * Plays a board owner's program: it is linked against NXP's library, and loads the LiteRT delegate
 * by its bare name. It opens the NPU through both, and prints which files the loader chose.
 */
#include <dlfcn.h>
#include <stdio.h>

#include <neutron/NeutronDriver.h>

#include "litert/exports.h"

static void print_file_of(const char *role, const void *symbol)
{
	Dl_info info;

	printf("%s: %s\n", role, symbol && dladdr(symbol, &info) ? info.dli_fname : "none");
}

int main(void)
{
	void *delegate = dlopen("libneutron_delegate.so", RTLD_NOW);
	typeof(tflite_plugin_create_delegate) *create =
		delegate ? dlsym(delegate, "tflite_plugin_create_delegate") : NULL;

	print_file_of("library", dlsym(RTLD_DEFAULT, "neutronInit"));
	print_file_of("delegate", create);
	return neutronInit() || (create && !create(NULL, NULL, 0, NULL));
}
