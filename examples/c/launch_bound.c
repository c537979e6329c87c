// Kernels so short that the GPU finishes each before the host has launched the next.
#include "gpu.h"

int main(void) {
    gpu_open();
    for (int step = 0; step < 1000; step++) {
        for (int layer = 0; layer < 100; layer++)
            gpu_compute(0.1);
        gpu_wait();
    }
    return 0;
}
