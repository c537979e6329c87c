// Work whose count and times are known without CUPTI. Usage: yardstick events|graph|COUNT
#include "gpu.h"
#include "require.h"

#include <cuda.h>
#include <string.h>
#include <time.h>

// The header's newer form would keep this from starting on a driver before 12.8.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);

enum {
    TIMED_KERNELS = 20,
    GRAPH_KERNELS = 10,
    GRAPH_REPLAYS = 50,
};

// Prints each kernel's length in nanoseconds. The first two kernels are not timed: one loads the
// module, and the next holds the device until the rest are queued.
static void time_with_events(void) {
    CUevent events[TIMED_KERNELS + 1];
    for (int i = 0; i <= TIMED_KERNELS; i++)
        OK(cuEventCreate(&events[i], 0));
    gpu_compute(1);
    gpu_wait();
    gpu_compute(300000);
    OK(cuEventRecord(events[0], NULL));
    for (int i = 1; i <= TIMED_KERNELS; i++) {
        gpu_compute(500.0 * i);
        OK(cuEventRecord(events[i], NULL));
    }
    gpu_wait();
    for (int i = 1; i <= TIMED_KERNELS; i++) {
        float milliseconds;
        OK(cuEventElapsedTime(&milliseconds, events[i - 1], events[i]));
        printf("%.0f\n", milliseconds * 1e6);
    }
}

// Prints how many kernels ran.
static void replay_a_graph(void) {
    CUgraph graph;
    CUgraphExec executable;
    gpu_compute(1);
    OK(cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < GRAPH_KERNELS; i++)
        gpu_compute(200);
    OK(cuStreamEndCapture(NULL, &graph));
    OK(cuGraphInstantiate(&executable, graph, 0));
    for (int i = 0; i < GRAPH_REPLAYS; i++)
        OK(cuGraphLaunch(executable, NULL));
    gpu_wait();
    printf("%d\n", 1 + GRAPH_KERNELS * GRAPH_REPLAYS);
}

// Prints the nanoseconds that an empty kernel takes, launch included.
static void time_launches(long count) {
    REQUIRE(count > 0);
    struct timespec start, end;
    gpu_compute(0);
    gpu_wait();
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < count; i++)
        gpu_compute(0);
    gpu_wait();
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%ld\n",
           ((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec) / count);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    gpu_open();
    if (strcmp(argv[1], "events") == 0)
        time_with_events();
    else if (strcmp(argv[1], "graph") == 0)
        replay_a_graph();
    else
        time_launches(strtol(argv[1], NULL, 10));
    return 0;
}
