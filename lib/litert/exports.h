/* SPDX-License-Identifier: MIT */
/* The entry points of libneutron_delegate.so. Callers find them with dlsym(). */
#ifndef LITERT_EXPORTS_H
#define LITERT_EXPORTS_H

#include "litert/abi.h"

struct litert_delegate *tflite_plugin_create_delegate(const char *const *keys,
						      const char *const *values, size_t count,
						      void (*report_error)(const char *message));
void tflite_plugin_destroy_delegate(struct litert_delegate *delegate);

#define HAL_MAX_RANK 8

enum hal_type {
	HAL_UINT8,
	HAL_INT8,
};

struct hal_tensor_info {
	size_t size, offset;
	size_t shape[HAL_MAX_RANK];
	size_t rank;
	int fd; /* stays the delegate's */
	int type;
};

/* Those that return an int for a tensor give 0, or -1 with errno. */
void *hal_dmabuf_get_instance(void);
int hal_dmabuf_is_supported(void *handle);
int hal_dmabuf_get_tensor_info(void *handle, int tensor, struct hal_tensor_info *info, size_t size);
int hal_dmabuf_sync_for_device(void *handle, int tensor);
int hal_dmabuf_sync_for_cpu(void *handle, int tensor);

#endif
