#include "manners.h"

#include <dlfcn.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void expect_status(pid_t child, int wanted) {
    int status = 0;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    REQUIRE(WIFEXITED(status) && WEXITSTATUS(status) == wanted);
}

static void *fork_often(void *unused) {
    for (int round = 0; round < 60; round++) {
        work_for(1);
        pid_t child = fork();
        if (child == 0 && round % 2)
            execl("/bin/sh", "sh", "-c", "exit 5", NULL);
        if (child == 0)
            _exit(6);
        expect_status(child, round % 2 ? 5 : 6);
    }
    return unused;
}

void forks_from_many_threads(void) {
    gpu_open();
    in_threads(8, fork_often);
    for (int round = 0; round < 50; round++) { // A child of one thread may do anything.
        work_for(2);
        pid_t child = fork();
        if (child == 0)
            exit(dlopen("libm.so.6", RTLD_NOW) ? 7 : 1);
        expect_status(child, 7);
    }
}

// The child shares the recorder's memory while it resets signals and exits, as Python's does.
void vforks(void) {
    gpu_open();
    for (int round = 0; round < 50; round++) {
        work_for(5);
        // NOLINTBEGIN(clang-analyzer-*fork): what real programs do is the point.
        pid_t child = vfork();
        if (child == 0) {
            sigaction(SIGURG, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
            _exit(8);
        }
        // NOLINTEND(clang-analyzer-*fork)
        expect_status(child, 8);
        OK(posix_spawn(&child, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", "exit 9", NULL},
                       environ));
        expect_status(child, 9);
    }
}
