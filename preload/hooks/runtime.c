// The runtime's calls that are interposed. Each is exported once for each major release and
// forwards to that release, as a process may hold both.
#include "hook.h"

#include <cuda_runtime_api.h>

#define FOR_RELEASE(major, name, ...)                                                         \
    HOOK(hook_##name##_##major, #name "@libcudart.so." #major, #name, "libcudart.so." #major, \
         cudaError_t, cudaErrorInitializationError, __VA_ARGS__)
#define FOR_BOTH(name, ...) FOR_RELEASE(12, name, __VA_ARGS__) FOR_RELEASE(13, name, __VA_ARGS__)

// PTSZ and PTDS rows also cover the form that is used with per-thread default streams.
#define CALL(name, ...) HOOK_CHECK(name, cudaError_t, __VA_ARGS__) FOR_BOTH(name, __VA_ARGS__)
#define PTSZ(name, ...) CALL(name, __VA_ARGS__) FOR_BOTH(name##_ptsz, __VA_ARGS__)
#define PTDS(name, ...) CALL(name, __VA_ARGS__) FOR_BOTH(name##_ptds, __VA_ARGS__)

typedef enum cudaMemcpyKind copy_kind;

// clang-format off
PTSZ(cudaLaunchKernel, const void *, dim3, dim3, void **, size_t, cudaStream_t)
PTSZ(cudaLaunchKernelExC, const cudaLaunchConfig_t *, const void *, void **)
PTSZ(cudaLaunchCooperativeKernel, const void *, dim3, dim3, void **, size_t, cudaStream_t)
PTSZ(cudaLaunchHostFunc, cudaStream_t, cudaHostFn_t, void *)
PTSZ(cudaGraphLaunch, cudaGraphExec_t, cudaStream_t)
PTSZ(cudaStreamBeginCapture, cudaStream_t, enum cudaStreamCaptureMode)
PTSZ(cudaStreamEndCapture, cudaStream_t, cudaGraph_t *)
// What nvcc 13 makes of <<<>>>. Only C++ can see its declaration.
FOR_RELEASE(13, __cudaLaunchKernel, cudaKernel_t, dim3, dim3, void **, size_t, cudaStream_t)
FOR_RELEASE(13, __cudaLaunchKernel_ptsz, cudaKernel_t, dim3, dim3, void **, size_t, cudaStream_t)

// The batch copies changed their parameters between releases, and are left to CUPTI.
PTDS(cudaMemcpy, void *, const void *, size_t, copy_kind)
PTSZ(cudaMemcpyAsync, void *, const void *, size_t, copy_kind, cudaStream_t)
PTDS(cudaMemcpy2D, void *, size_t, const void *, size_t, size_t, size_t, copy_kind)
PTSZ(cudaMemcpy2DAsync, void *, size_t, const void *, size_t, size_t, size_t, copy_kind, cudaStream_t)
PTDS(cudaMemcpy3D, const struct cudaMemcpy3DParms *)
PTSZ(cudaMemcpy3DAsync, const struct cudaMemcpy3DParms *, cudaStream_t)
CALL(cudaMemcpyPeer, void *, int, const void *, int, size_t)
CALL(cudaMemcpyPeerAsync, void *, int, const void *, int, size_t, cudaStream_t)
PTDS(cudaMemcpyToSymbol, const void *, const void *, size_t, size_t, copy_kind)
PTSZ(cudaMemcpyToSymbolAsync, const void *, const void *, size_t, size_t, copy_kind, cudaStream_t)
PTDS(cudaMemcpyFromSymbol, void *, const void *, size_t, size_t, copy_kind)
PTSZ(cudaMemcpyFromSymbolAsync, void *, const void *, size_t, size_t, copy_kind, cudaStream_t)

PTDS(cudaMemset, void *, int, size_t)
PTSZ(cudaMemsetAsync, void *, int, size_t, cudaStream_t)
PTDS(cudaMemset2D, void *, size_t, int, size_t, size_t)
PTSZ(cudaMemset2DAsync, void *, size_t, int, size_t, size_t, cudaStream_t)
PTDS(cudaMemset3D, struct cudaPitchedPtr, int, struct cudaExtent)
PTSZ(cudaMemset3DAsync, struct cudaPitchedPtr, int, struct cudaExtent, cudaStream_t)

CALL(cudaDeviceSynchronize, )
PTSZ(cudaStreamSynchronize, cudaStream_t)
CALL(cudaEventSynchronize, cudaEvent_t)
PTSZ(cudaEventRecord, cudaEvent_t, cudaStream_t)
PTSZ(cudaEventRecordWithFlags, cudaEvent_t, cudaStream_t, unsigned)
PTSZ(cudaStreamWaitEvent, cudaStream_t, cudaEvent_t, unsigned)

CALL(cudaMalloc, void **, size_t)
CALL(cudaMallocPitch, void **, size_t *, size_t, size_t)
CALL(cudaMallocManaged, void **, size_t, unsigned)
PTSZ(cudaMallocAsync, void **, size_t, cudaStream_t)
PTSZ(cudaMallocFromPoolAsync, void **, size_t, cudaMemPool_t, cudaStream_t)
CALL(cudaMallocHost, void **, size_t)
CALL(cudaHostAlloc, void **, size_t, unsigned)
CALL(cudaHostRegister, void *, size_t, unsigned)
CALL(cudaHostUnregister, void *)
CALL(cudaFree, void *)
PTSZ(cudaFreeAsync, void *, cudaStream_t)
CALL(cudaFreeHost, void *)
// clang-format on
