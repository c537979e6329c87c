// How the simulated runtime and cuBLAS reach the driver: as the real ones do, by opening it and
// looking functions up, which passes every symbol hook by.
#pragma once

#include <cuda.h>

// Loads and initialises the driver on first use.
void *sim_driver_function(const char *name);

#define SIM_TEXT(name) #name
#define DRIVER(name)                                      \
    ({                                                    \
        static void *_Atomic cached;                      \
        if (!cached)                                      \
            cached = sim_driver_function(SIM_TEXT(name)); \
        (__typeof__(name) *)(void *)cached;               \
    })

// One function, which the two releases' headers spell differently.
#if CUDA_VERSION >= 13000
#define GET_CAPTURE_INFO cuStreamGetCaptureInfo
#else
#define GET_CAPTURE_INFO cuStreamGetCaptureInfo_v3
#endif
