// What nvcc's generated code calls to register and configure kernels. Only C++ can see the
// declarations, in crt/host_runtime.h and crt/device_functions.h.
#include "runtime.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct kernel {
    const void *stub;
    const char *name;
    CUfunction function; // Loaded at first launch.
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *kernels;

static _Thread_local struct {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} pushed;

static int by_stub(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const struct kernel *)left)->stub;
    uintptr_t b = (uintptr_t)((const struct kernel *)right)->stub;
    return (a > b) - (a < b);
}

CUfunction runtime_function(const void *stub) {
    pthread_mutex_lock(&lock);
    struct kernel **found = tfind(&(struct kernel){.stub = stub}, &kernels, by_stub);
    if (found && !(*found)->function)
        DRIVER(cuModuleGetFunction)(&(*found)->function, NULL, (*found)->name);
    CUfunction function = found ? (*found)->function : NULL;
    pthread_mutex_unlock(&lock);
    return function;
}

void __cudaRegisterFunction(void **module, const char *stub, char *device_function,
                            const char *name, int thread_limit, uint3 *tid, uint3 *bid, dim3 *block,
                            dim3 *grid, int *warp_size) {
    struct kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        sim_unmodelled("this many kernels");
    *kernel = (struct kernel){stub, name, NULL};
    pthread_mutex_lock(&lock);
    struct kernel **slot = tsearch(kernel, &kernels, by_stub);
    if (*slot != kernel) { // A template that several files instantiate.
        **slot = *kernel;
        free(kernel);
    }
    pthread_mutex_unlock(&lock);
}

// Device code and variables are never loaded, so there is nothing to keep for these four.
void **__cudaRegisterFatBinary(void *binary) {
    static void *handle;
    return &handle;
}

void __cudaRegisterFatBinaryEnd(void **module) {
}

void __cudaUnregisterFatBinary(void **module) {
}

void __cudaRegisterVar(void **module, char *host, char *device, const char *name, int external,
                       size_t size, int constant, int global) {
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    pushed = (__typeof__(pushed)){grid, block, shared, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void *stream) {
    *grid = pushed.grid;
    *block = pushed.block;
    *shared = pushed.shared_bytes;
    *(cudaStream_t *)stream = pushed.stream;
    return cudaSuccess;
}

#if CUDART_VERSION >= 13000
cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *stub) {
    runtime_bind();
    *kernel = (cudaKernel_t)runtime_function(stub);
    return runtime_result(*kernel ? cudaSuccess : cudaErrorInvalidDeviceFunction);
}
#endif

// Kernels have no resources here, so any setting holds and only threads limit occupancy.
cudaError_t cudaFuncSetAttribute(const void *stub, enum cudaFuncAttribute attribute, int value) {
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *stub) {
    *attributes = (struct cudaFuncAttributes){
        .maxThreadsPerBlock = 1024, .numRegs = 32, .ptxVersion = 80, .binaryVersion = 80};
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *stub,
                                                                   int block_threads, size_t shared,
                                                                   unsigned flags) {
    if (block_threads <= 0)
        return runtime_result(cudaErrorInvalidValue);
    *blocks = 2048 / (block_threads < 64 ? 64 : block_threads);
    return cudaSuccess;
}
