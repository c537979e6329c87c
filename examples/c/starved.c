// Each batch is decoded on the CPU while the GPU, which needs 4 ms for it, has nothing to do.
#include "gpu.h"

#include <stdint.h>
#include <time.h>

static uint32_t batch[1 << 18];

// Takes 20 ms, whatever the machine. Kept out of line so that it shows in the trace's stacks.
__attribute__((noinline)) static void decode_batch(void) {
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 50;)
        for (size_t i = 1; i < sizeof batch / sizeof *batch; i++)
            batch[i] = batch[i - 1] * 1664525 + 1013904223;
}

int main(void) {
    gpu_open();
    for (int step = 0; step < 40; step++) {
        decode_batch();
        gpu_upload(batch, sizeof batch);
        for (int layer = 0; layer < 4; layer++)
            gpu_compute(1000);
        gpu_wait();
    }
    return 0;
}
