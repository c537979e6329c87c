// libunwind has its own copies of the functions that these need, and must not lend them.
#include "manners.h"

#include <atomic>
#include <pthread.h>
#include <stdexcept>

namespace {

std::atomic<int> destroyed;

struct Counted {
    ~Counted() {
        destroyed++;
    }
};

void descend(int depth) {
    Counted counted;
    if (depth == 0)
        throw std::runtime_error("thrown");
    descend(depth - 1);
}

void *throw_and_leave(void *unused) {
    Counted counted;
    for (int round = 0; round < 10000; round++) {
        try {
            descend(9);
        } catch (const std::runtime_error &) {
            gpu_compute(1);
        }
    }
    pthread_exit(unused);
}

} // namespace

void throws_exceptions(void) {
    gpu_open();
    in_threads(4, throw_and_leave);
    printf("%d were destroyed\n", destroyed.load());
}
