// SPDX-License-Identifier: MIT
/* Exported so that every caller links. These need firmware interfaces that are not public. */
#include <errno.h>

#include "compat/compat.h"

#define UNSUPPORTED(feature) \
	compat_fail(ERROR_CATEGORY_DRIVER_UNSUPPORTED, -ENOTSUP, feature " is not supported")

NeutronError neutronCustomPrepare(uint32_t *inputSize, int32_t numInputs, uint32_t *outputSize,
				  int32_t numOutputs, const void *firmware, size_t firmwareSize,
				  NeutronModelHandle *hdl)
{
	if (hdl)
		*hdl = NEUTRON_INVALID_HANDLE;
	return UNSUPPORTED("custom firmware (NeutronOp)");
}

NeutronError neutronCustomExec(NeutronModelHandle hdl, const NeutronDataConfig *dcfg)
{
	return UNSUPPORTED("custom firmware (NeutronOp)");
}

NeutronError neutronLoadFirmware(const void *firmware, size_t size)
{
	return UNSUPPORTED("loading firmware from an application");
}

NeutronError allocateBuffer(uint64_t size, void **pBuffer, bool userspace)
{
	if (pBuffer)
		*pBuffer = NULL;
	return UNSUPPORTED("matmul memory");
}

NeutronError releaseBuffer(void *buffer)
{
	return UNSUPPORTED("matmul memory");
}

NeutronError clean_cache(const void *addr, int size)
{
	return UNSUPPORTED("matmul memory");
}

NeutronError matmul(const void *info, int sizeInfo, const void *in, int sizeIn, const void *out,
		    int sizeOut, int idxSlot)
{
	return UNSUPPORTED("matmul");
}

void neutronSetTrace(NeutronModelHandle hdl, NeutronTraceConfig *tcfg)
{
}

NeutronError neutronGetTrace(NeutronModelHandle hdl, char **buffer, size_t *size)
{
	if (buffer)
		*buffer = NULL;
	if (size)
		*size = 0;
	return UNSUPPORTED("tracing");
}

NeutronError neutronSetTriggers(NeutronSignal *source, NeutronSignal *sink)
{
	return UNSUPPORTED("a trigger");
}

NeutronError neutronAbort(void)
{
	return UNSUPPORTED("aborting a run");
}
