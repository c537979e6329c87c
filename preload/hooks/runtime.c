// Each hook is exported once for each major release and forwards to that release, as a process may
// hold both.
#include "hook.h"

#include <cuda_runtime_api.h>

#define FOR_RELEASE(major, name, ...)                                              \
    HOOK(hook_##name##_##major, #name "@libcudart.so." #major, #name, "libcudart", \
         "libcudart.so." #major, cudaError_t, cudaErrorInitializationError, __VA_ARGS__)
#define CALL(name, ...) FOR_RELEASE(12, name, __VA_ARGS__) FOR_RELEASE(13, name, __VA_ARGS__)
#define PTSZ(name, ...) CALL(name, __VA_ARGS__) CALL(name##_ptsz, __VA_ARGS__)
#define PTDS(name, ...) CALL(name, __VA_ARGS__) CALL(name##_ptds, __VA_ARGS__)
#define FROM_NVCC_13(name, ...) \
    FOR_RELEASE(13, name, __VA_ARGS__) FOR_RELEASE(13, name##_ptsz, __VA_ARGS__)

#include "runtime.def"
