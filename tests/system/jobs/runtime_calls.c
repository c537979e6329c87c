// One of each kind of runtime call, registered and launched as nvcc's output does it.
#include "require.h"

#include <cuda_runtime_api.h>
#include <errno.h>

void **__cudaRegisterFatBinary(void *binary);
void __cudaRegisterFunction(void **module, const void *stub, const char *device_function,
                            const char *name, int limit, void *tid, void *bid, void *block,
                            void *grid, int *warp);

static const char stub;
static const dim3 grid = {4, 2, 1}, block = {128, 1, 1};

static void launch_as_chevrons(void) {
#if CUDART_VERSION >= 13000
    cudaError_t __cudaGetKernel(cudaKernel_t *, const void *);
    cudaError_t __CUDART_API_PTSZ(__cudaLaunchKernel)(cudaKernel_t, dim3, dim3, void **, size_t,
                                                      cudaStream_t);
    cudaKernel_t kernel;
    OK(__cudaGetKernel(&kernel, &stub));
    OK(__CUDART_API_PTSZ(__cudaLaunchKernel)(kernel, grid, block, NULL, 0, NULL));
#else
    OK(cudaLaunchKernel(&stub, grid, block, NULL, 0, NULL));
#endif
}

static void replay_a_graph(cudaStream_t stream, void *device) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMemsetAsync(device, 0, 64, stream));
    OK(cudaLaunchKernel(&stub, grid, block, NULL, 0, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
}

int main(void) {
    const char *name = "_ZN4demo5scaleIfEEvPT_i";
    __cudaRegisterFunction(__cudaRegisterFatBinary(NULL), &stub, name, name, -1, 0, 0, 0, 0, 0);
    cudaStream_t stream;
    cudaEvent_t event;
    void *device, *pinned;
    int sent = 42, received = 0;
    OK(cudaStreamCreate(&stream));
    OK(cudaEventCreate(&event));
    OK(cudaMalloc(&device, 1 << 20));
    OK(cudaHostAlloc(&pinned, 1 << 20, 0));

    OK(cudaMemset(device, 0, 1 << 20));
    OK(cudaMemcpyAsync(device, pinned, 1 << 20, cudaMemcpyHostToDevice, stream));
    OK(cudaMemcpy(device, &sent, sizeof sent, cudaMemcpyHostToDevice));
    OK(cudaLaunchKernel(&stub, grid, block, NULL, 0, NULL));
    OK(cudaLaunchKernelExC(&(cudaLaunchConfig_t){.gridDim = grid, .blockDim = block}, &stub, NULL));
    launch_as_chevrons();
    OK(cudaEventRecord(event, NULL));
    OK(cudaStreamWaitEvent(stream, event, 0));
    OK(cudaEventSynchronize(event));
    OK(cudaMemcpy(&received, device, sizeof received, cudaMemcpyDeviceToHost));
    REQUIRE(received == sent);
    replay_a_graph(stream, device);

    errno = ENOTTY;
    REQUIRE(cudaLaunchKernel(&stub, grid, (dim3){0}, NULL, 0, NULL) == cudaErrorInvalidValue);
    REQUIRE(errno == ENOTTY && cudaGetLastError() == cudaErrorInvalidValue);

    OK(cudaStreamSynchronize(stream));
    OK(cudaDeviceSynchronize());
    OK(cudaFreeHost(pinned));
    OK(cudaFree(device));
    OK(cudaEventDestroy(event));
    OK(cudaStreamDestroy(stream));
    return 0;
}
