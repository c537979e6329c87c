// One of each kind of driver call, and a launch through a pointer, which passes every hook by.
#include "require.h"

#include <cuda.h>

int main(void) {
    static CUfunction kernel;
    CUcontext context;
    CUmodule module;
    CUevent event;
    CUdeviceptr device;
    int value = 7;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuModuleLoadData(&module, ""));
    OK(cuModuleGetFunction(&kernel, module, "plain_kernel"));
    OK(cuEventCreate(&event, 0));

    OK(cuMemAlloc(&device, 4096));
    OK(cuMemsetD8Async(device, 0, 4096, NULL));
    OK(cuMemcpyHtoD(device, &value, sizeof value));
    OK(cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL));
    __typeof__(cuLaunchKernelEx) *launch;
    OK(cuGetProcAddress("cuLaunchKernelEx", (void **)&launch, CUDA_VERSION, 0, NULL));
    OK(launch(&(CUlaunchConfig){1, 1, 1, 32, 1, 1, 0, NULL, NULL, 0}, kernel, NULL, NULL));
    OK(cuMemcpyDtoHAsync(&value, device, sizeof value, NULL));
    OK(cuEventRecord(event, NULL));
    OK(cuStreamWaitEvent(NULL, event, 0));
    OK(cuStreamSynchronize(NULL));
    OK(cuCtxSynchronize());
    OK(cuMemFree(device));
    OK(cuEventDestroy(event));
    return 0;
}
