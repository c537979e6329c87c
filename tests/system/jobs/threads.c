// A thread that computes and one that sleeps, neither of which may ever be interrupted.
#include "gpu.h"
#include "require.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

static atomic_bool done;
static volatile unsigned sink;

// The work after each call keeps its frame on the stack.
__attribute__((noinline)) static void crunch_numbers(void) {
    for (unsigned i = 0; i < 1000000; i++)
        sink += i;
}

__attribute__((noinline)) static void wait_for_nothing(void) {
    while (!done)
        OK(poll(NULL, 0, 100));
}

static void *sleeper(void *unused) {
    wait_for_nothing();
    REQUIRE(done);
    return unused;
}

int main(void) {
    gpu_open();
    pthread_t thread;
    OK(pthread_create(&thread, NULL, sleeper, NULL));
    while (clock() < CLOCKS_PER_SEC) {
        crunch_numbers();
        gpu_compute(10);
        OK(nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL));
    }
    done = 1;
    OK(pthread_join(thread, NULL));
    gpu_wait();
    return 0;
}
