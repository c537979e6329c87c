#include "hook.h"

#include <cuda.h>

#define CALL(name, ...)                                                          \
    HOOK(hook_##name, #name "@GPUFED_DRIVER", #name, "libcuda.", NULL, CUresult, \
         CUDA_ERROR_NOT_INITIALIZED, __VA_ARGS__)
#define PTSZ(name, ...) CALL(name, __VA_ARGS__) CALL(name##_ptsz, __VA_ARGS__)
#define PTDS(name, ...) CALL(name, __VA_ARGS__) CALL(name##_ptds, __VA_ARGS__)
#define NEW_IN_13 CALL

#include "driver.def"
