// Fails to compile if a hook differs from NVIDIA's declaration. It is built against each release's
// headers, with and without per-thread default streams, where they declare the suffixed names.
#include "hook.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#define CALL(name, ...) HOOK_CHECK(name, RESULT, __VA_ARGS__)
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define PTSZ(name, ...) CALL(name##_ptsz, __VA_ARGS__)
#define PTDS(name, ...) CALL(name##_ptds, __VA_ARGS__)
#else
#define PTSZ CALL
#define PTDS CALL
#endif
#if CUDA_VERSION >= 13000
#define NEW_IN_13 CALL
#else
#define NEW_IN_13(...)
#endif
#define FROM_NVCC_13(...) // Only nvcc sees it declared: tests/system/real/chevrons.cu checks it.

#define RESULT CUresult
#include "driver.def"
#undef RESULT
#define RESULT cudaError_t
#include "runtime.def"
