#include "manners.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

static long cpu_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void work_for(int milliseconds) {
    gpu_compute(1);
    for (long end = cpu_microseconds() + milliseconds * 1000L; cpu_microseconds() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

void in_threads(int count, void *(*body)(void *)) {
    pthread_t threads[16];
    REQUIRE(count <= 16);
    for (int i = 0; i < count; i++)
        OK(pthread_create(&threads[i], NULL, body, NULL));
    for (int i = 0; i < count; i++)
        OK(pthread_join(threads[i], NULL));
}

int main(int argc, char **argv) {
#define ROW(habit) {#habit, habit},
    static const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {HABITS(ROW)};
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++) {
        if (argc == 2 && strcmp(argv[1], habits[i].name) == 0) {
            habits[i].run();
            gpu_wait();
            puts("done");
            return 3; // Not 0, which is too easily come by.
        }
    }
    return EXIT_FAILURE;
}
