/* SPDX-License-Identifier: MIT */
/*
 * The libNeutronDriver API, with the names and layouts of NXP's SDK 3.x, for programs that were
 * written against it. New programs are better served by <neutron/neutron.h>.
 */
#ifndef NEUTRON_DRIVER_H
#define NEUTRON_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "NeutronErrors.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifndef NO_HEAP_USAGE
#define NO_HEAP_USAGE 0
#endif

#define NEUTRON_INVALID_HANDLE NULL
#define TRACE_CONFIG_KERNEL_LEVEL 1u
#define TRACE_CONFIG_JOB_LEVEL 2u

typedef void *NeutronModelHandle;
typedef void *NeutronSignal;

typedef struct {
	const void *microcode;
	const void *weights;
	const void *kernels;
	uint32_t timeoutSeconds; /* 0 means 60; capped at the device's limit */
	const char *subgraphName; /* never read */
} NeutronModelConfig;

typedef struct {
	const void **inputs;
	void **outputs;
	void *scratch; /* never read */
	void *scratchWeights; /* never read */
} NeutronDataConfig;

typedef struct {
	uint32_t traceConfig;
	char *traceBuffer;
	size_t traceBufferSize;
} NeutronTraceConfig;

typedef struct {
	void (*copy)(void *dst, void *src, uint32_t size, uint32_t channel);
	void (*wait)(uint32_t channel);
} NeutronConfig;

typedef struct {
	uint32_t major;
	uint32_t minor;
	uint32_t patch;
	const char *hashString;
	uint32_t hashUint32;
} NeutronSdkVersion;

/* Opens $NEUTRON_DEVICE, or the first Neutron node. It may be called any number of times. */
NeutronError neutronInit(void);
/* Undoes one neutronInit(). Models that are still prepared go on working. */
NeutronError neutronDeinit(void);

/* Copies the blobs. The old value of *hdl is ignored, and a failure leaves the invalid handle. */
NeutronError neutronModelPrepare(const NeutronModelConfig *mcfg, NeutronModelHandle *hdl);
/* Frees a model. With the invalid handle it does nothing, and succeeds. */
NeutronError neutronModelUnprepare(NeutronModelHandle hdl);

/* Point the data slots of both arrays into NPU memory, which is valid until unprepare. */
NeutronError neutronDataSetup(NeutronModelHandle hdl, NeutronDataConfig *dcfg);

NeutronError neutronRunBlocking(NeutronModelHandle hdl, const NeutronDataConfig *dcfg);
/* A handle has one run in flight at most. neutronWait() delivers its outputs. */
NeutronError neutronRunNonBlocking(NeutronModelHandle hdl, const NeutronDataConfig *dcfg);
NeutronError neutronWait(NeutronModelHandle hdl, const NeutronDataConfig *dcfg);
/* A run that failed is ready too, and its error is returned. */
NeutronError neutronIsReady(NeutronModelHandle hdl, bool *isReady);

/* These succeed with nothing to do: the kernel manages power, and weights need no prefetch. */
NeutronError neutronSuspend(void);
NeutronError neutronResume(void);
NeutronError neutronSetConfig(NeutronConfig *config);

size_t neutronGetModelContextSize(void);
/* The version of libneutron. */
NeutronSdkVersion neutronGetSdkVersion(void);

/* Ordinary heap memory. An alignment of 0 means any. */
void *neutronMemAlloc(size_t alignment, size_t size);
void neutronMemFree(void *ptr);

/* The rest give DRIVER/UNSUPPORTED, or do nothing if they cannot fail. */
NeutronError neutronCustomPrepare(uint32_t *inputSize, int32_t numInputs, uint32_t *outputSize,
				  int32_t numOutputs, const void *firmware, size_t firmwareSize,
				  NeutronModelHandle *hdl);
NeutronError neutronCustomExec(NeutronModelHandle hdl, const NeutronDataConfig *dcfg);
NeutronError allocateBuffer(uint64_t size, void **pBuffer, bool userspace);
NeutronError releaseBuffer(void *buffer);
NeutronError clean_cache(const void *addr, int size);
NeutronError matmul(const void *info, int sizeInfo, const void *in, int sizeIn, const void *out,
		    int sizeOut, int idxSlot);
void neutronSetTrace(NeutronModelHandle hdl, NeutronTraceConfig *tcfg);
NeutronError neutronGetTrace(NeutronModelHandle hdl, char **buffer, size_t *size);
NeutronError neutronLoadFirmware(const void *firmware, size_t size);
NeutronError neutronSetTriggers(NeutronSignal *source, NeutronSignal *sink);
NeutronError neutronAbort(void);

#ifdef __cplusplus
}

/* NXP's delegate of lf-6.6.52 passes signed sizes. A caller may include this file as extern "C". */
extern "C++" {
/* A template, so that null pointers still choose the C function. */
template <typename = void>
inline NeutronError neutronCustomPrepare(int32_t *inputSize, int32_t numInputs, int32_t *outputSize,
					 int32_t numOutputs, const void *firmware,
					 size_t firmwareSize, NeutronModelHandle *hdl)
{
	return neutronCustomPrepare(reinterpret_cast<uint32_t *>(inputSize), numInputs,
				    reinterpret_cast<uint32_t *>(outputSize), numOutputs, firmware,
				    firmwareSize, hdl);
}
}
#endif

#endif
