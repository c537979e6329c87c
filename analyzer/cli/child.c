#include "child.h"

#include "sentinel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { // Between looks: often enough for a short job, and at no cost to a long one.
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 2000,
};

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

static int wait_forwarding(pid_t child, const sigset_t *watched, struct child_watch watch) {
    int status = 0;
    bool looking = true;
    struct sentinel sentinel = sentinel_start();
    for (long pause_ms = FIRST_PAUSE_MS; waitpid(child, &status, WNOHANG) == 0;) {
        siginfo_t info;
        struct timespec pause = {pause_ms / 1000, pause_ms % 1000 * 1000000};
        int signal = sigtimedwait(watched, &info, looking ? &pause : NULL);
        if (signal < 0 && looking) {
            looking = watch.look(watch.context, child);
            pause_ms += pause_ms < LONGEST_PAUSE_MS ? pause_ms / 4 : 0;
        }
        if (signal < 0 || signal == SIGCHLD)
            continue;
        bool delivered = sentinel_also_got(&sentinel, signal) && getpgid(child) == getpgrp();
        if (!delivered && info.si_pid != child)
            kill(child, signal);
    }
    sentinel_stop(&sentinel);
    return status;
}

bool child_run(char **command, struct child_watch watch, int *wait_status) {
    sigset_t watched, before;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (size_t i = 0; i < sizeof forwarded / sizeof *forwarded; i++)
        sigaddset(&watched, forwarded[i]);
    int failure[2]; // Closed by a successful exec; otherwise it carries errno.
    if (pipe2(failure, O_CLOEXEC) != 0)
        return false;
    sigprocmask(SIG_BLOCK, &watched, &before);
    // Inherited as ignored, it would have the kernel discard the child's status.
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);

    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); // The one signal that we cannot pass on.
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(command[0], command);
        _exit(write(failure[1], &errno, sizeof errno) < 0 ? 126 : 127);
    }
    int error = child < 0 ? errno : 0;
    close(failure[1]);
    if (child > 0 && read(failure[0], &error, sizeof error) <= 0)
        error = 0;
    close(failure[0]);
    if (child > 0)
        *wait_status = wait_forwarding(child, &watched, watch);
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return error == 0;
}

int child_exit_like(int wait_status) {
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    int fatal = WTERMSIG(wait_status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); // Ours would overwrite the job's.
    signal(fatal, SIG_DFL);
    raise(fatal);
    return 128 + fatal;
}
