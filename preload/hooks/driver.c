// The driver's calls that are interposed. Most libraries look these up at run time, past any
// hook, and are seen through CUPTI's callbacks instead.
#include "hook.h"

#include <cuda.h>

#define UNCHECKED(name, ...)                                                                     \
    HOOK(hook_##name, #name "@GPUFED_DRIVER", #name, NULL, CUresult, CUDA_ERROR_NOT_INITIALIZED, \
         __VA_ARGS__)

// PTSZ and PTDS rows also cover the form that is used with per-thread default streams.
#define CALL(name, ...) HOOK_CHECK(name, CUresult, __VA_ARGS__) UNCHECKED(name, __VA_ARGS__)
#define PTSZ(name, ...) CALL(name, __VA_ARGS__) UNCHECKED(name##_ptsz, __VA_ARGS__)
#define PTDS(name, ...) CALL(name, __VA_ARGS__) UNCHECKED(name##_ptds, __VA_ARGS__)

#define GRID_AND_BLOCK unsigned, unsigned, unsigned, unsigned, unsigned, unsigned

// clang-format off
PTSZ(cuLaunchKernel, CUfunction, GRID_AND_BLOCK, unsigned, CUstream, void **, void **)
PTSZ(cuLaunchKernelEx, const CUlaunchConfig *, CUfunction, void **, void **)
PTSZ(cuLaunchCooperativeKernel, CUfunction, GRID_AND_BLOCK, unsigned, CUstream, void **)
PTSZ(cuLaunchHostFunc, CUstream, CUhostFn, void *)
PTSZ(cuGraphLaunch, CUgraphExec, CUstream)
PTSZ(cuStreamBeginCapture_v2, CUstream, CUstreamCaptureMode)
PTSZ(cuStreamEndCapture, CUstream, CUgraph *)

PTDS(cuMemcpy, CUdeviceptr, CUdeviceptr, size_t)
PTSZ(cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream)
PTDS(cuMemcpyHtoD_v2, CUdeviceptr, const void *, size_t)
PTSZ(cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, size_t, CUstream)
PTDS(cuMemcpyDtoH_v2, void *, CUdeviceptr, size_t)
PTSZ(cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, size_t, CUstream)
PTDS(cuMemcpyDtoD_v2, CUdeviceptr, CUdeviceptr, size_t)
PTSZ(cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, size_t, CUstream)
PTDS(cuMemcpy2D_v2, const CUDA_MEMCPY2D *)
PTDS(cuMemcpy2DUnaligned_v2, const CUDA_MEMCPY2D *)
PTSZ(cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *, CUstream)
PTDS(cuMemcpy3D_v2, const CUDA_MEMCPY3D *)
PTSZ(cuMemcpy3DAsync_v2, const CUDA_MEMCPY3D *, CUstream)
PTDS(cuMemcpyPeer, CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t)
PTSZ(cuMemcpyPeerAsync, CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t, CUstream)

PTDS(cuMemsetD8_v2, CUdeviceptr, unsigned char, size_t)
PTSZ(cuMemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream)
PTDS(cuMemsetD16_v2, CUdeviceptr, unsigned short, size_t)
PTSZ(cuMemsetD16Async, CUdeviceptr, unsigned short, size_t, CUstream)
PTDS(cuMemsetD32_v2, CUdeviceptr, unsigned, size_t)
PTSZ(cuMemsetD32Async, CUdeviceptr, unsigned, size_t, CUstream)

CALL(cuCtxSynchronize, )
UNCHECKED(cuCtxSynchronize_v2, CUcontext) // New in CUDA 13.
PTSZ(cuStreamSynchronize, CUstream)
CALL(cuEventSynchronize, CUevent)
PTSZ(cuEventRecord, CUevent, CUstream)
PTSZ(cuEventRecordWithFlags, CUevent, CUstream, unsigned)
PTSZ(cuStreamWaitEvent, CUstream, CUevent, unsigned)

CALL(cuMemAlloc_v2, CUdeviceptr *, size_t)
CALL(cuMemAllocPitch_v2, CUdeviceptr *, size_t *, size_t, size_t, unsigned)
CALL(cuMemAllocManaged, CUdeviceptr *, size_t, unsigned)
PTSZ(cuMemAllocAsync, CUdeviceptr *, size_t, CUstream)
PTSZ(cuMemAllocFromPoolAsync, CUdeviceptr *, size_t, CUmemoryPool, CUstream)
CALL(cuMemAllocHost_v2, void **, size_t)
CALL(cuMemHostAlloc, void **, size_t, unsigned)
CALL(cuMemHostRegister_v2, void *, size_t, unsigned)
CALL(cuMemHostUnregister, void *)
CALL(cuMemFree_v2, CUdeviceptr)
PTSZ(cuMemFreeAsync, CUdeviceptr, CUstream)
CALL(cuMemFreeHost, void *)
// clang-format on
