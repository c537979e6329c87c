// A program as users write them, which prints what each call returns.
#include <cerrno>
#include <cstdio>
#include <type_traits>

#if CUDART_VERSION >= 13000
// Checks the one hook whose declaration only nvcc can see.
#define CALL(...)
#define PTSZ(...)
#define PTDS(...)
#define FROM_NVCC_13(name, ...)                                                    \
    static_assert(std::is_same<decltype(name), cudaError_t(__VA_ARGS__)>::value && \
                  std::is_same<decltype(name), decltype(name##_ptsz)>::value);
#include "../../../preload/hooks/runtime.def"
#endif

#define SHOW(call)                                          \
    do {                                                    \
        errno = 0;                                          \
        int result = (call);                                \
        printf("%s: %d, errno %d\n", #call, result, errno); \
    } while (0)

template <typename T> __global__ void scale(T *values, T factor) {
    values[threadIdx.x] *= factor;
}

int main() {
    float host[32] = {}, *device = nullptr, factor = 2;
    void *arguments[] = {&device, &factor};
    cudaLaunchConfig_t config = {};
    config.gridDim = 1;
    config.blockDim = 32;
    cudaEvent_t event = nullptr;
    SHOW(cudaMalloc(&device, sizeof host));
    SHOW(cudaEventCreate(&event));
    SHOW(cudaMemset(device, 0, sizeof host));
    SHOW(cudaMemcpyAsync(device, host, sizeof host, cudaMemcpyHostToDevice));
    scale<<<1, 32>>>(device, factor);
    SHOW(cudaGetLastError());
    SHOW(cudaLaunchKernel((void *)scale<float>, 1, 32, arguments));
    SHOW(cudaLaunchKernelEx(&config, scale<float>, device, factor));
    SHOW(cudaEventRecord(event));
    SHOW(cudaStreamWaitEvent(0, event));
    SHOW(cudaStreamSynchronize(0));
    SHOW(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost));
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaFree(device));
    SHOW(cudaEventDestroy(event));
    SHOW(cudaGetLastError());
    return 0;
}
