#include "manners.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

static atomic_int received[NSIG];

static void count(int number) {
    received[number]++;
}

void handles_every_signal(void) {
    gpu_open();
    work_for(300);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction before;
        if (sigaction(number, &(struct sigaction){.sa_handler = count}, &before) == 0)
            printf("%d was %s\n", number, before.sa_handler == SIG_DFL ? "default" : "not");
    }
    work_for(300);
    OK(raise(SIGURG));
    OK(raise(SIGUSR1));
    for (int number = 1; number < NSIG; number++)
        REQUIRE(received[number] == (number == SIGURG || number == SIGUSR1));
}

void resets_every_signal(void) {
    gpu_open();
    for (int round = 0; round < 2; round++) {
        work_for(300);
        for (int number = 1; number < NSIG; number++)
            printf("%d", signal(number, round ? SIG_IGN : SIG_DFL) == SIG_DFL);
    }
    work_for(100);
}

// Only its own signal may be waiting, and a signal to the process must not go to our threads.
void waits_for_signals(void) {
    sigset_t all, pending;
    sigfillset(&all);
    gpu_open();
    work_for(300);
    OK(sigprocmask(SIG_BLOCK, &all, NULL));
    work_for(300);
    OK(sigpending(&pending));
    REQUIRE(sigisemptyset(&pending));
    OK(kill(getpid(), SIGTERM));
    REQUIRE(sigwaitinfo(&all, NULL) == SIGTERM);
}

// None of these is restarted after a handler, whatever its flags.
static void *wait_often(void *unused) {
    const struct timespec moment = {.tv_nsec = 50000};
    int epoll = epoll_create1(0);
    sem_t never;
    OK(sem_init(&never, 0, 0));
    for (int round = 0; round < 400; round++) {
        struct timespec now;
        struct epoll_event event;
        work_for(1);
        OK(nanosleep(&moment, NULL));
        OK(ppoll(NULL, 0, &moment, NULL));
        OK(epoll_wait(epoll, &event, 1, round % 2));
        clock_gettime(CLOCK_REALTIME, &now);
        REQUIRE(sem_timedwait(&never, &now) != 0 && errno == ETIMEDOUT);
    }
    close(epoll);
    return unused;
}

void is_never_interrupted(void) {
    gpu_open();
    in_threads(3, wait_often);
}

void keeps_errno(void) {
    printf("errno starts as %d\n", errno);
    gpu_open();
    gpu_compute(1);
    errno = EDOM;
    for (int round = 0; round < 500; round++) {
        work_for(1);
        gpu_wait();
        REQUIRE(*(volatile int *)&errno == EDOM);
    }
}
