#include "sentinel.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_NS = 100000000, // A scheduler signals a job's processes one by one.
};

__attribute__((noreturn)) static void answer(int socket) {
    prctl(PR_SET_NAME, "sentinel"); // Or `pkill gpufed` would seem to be meant for everyone.
    for (int signal; read(socket, &signal, sizeof signal) == sizeof signal;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, signal);
        bool got = sigtimedwait(&asked, NULL, &(struct timespec){.tv_nsec = GRACE_NS}) == signal;
        send(socket, &got, sizeof got, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct sentinel sentinel_start(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct sentinel){-1, -1};
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        answer(ends[1]);
    }
    close(ends[1]);
    return (struct sentinel){pid, ends[0]};
}

bool sentinel_also_got(const struct sentinel *sentinel, int signal) {
    bool got = false;
    return send(sentinel->socket, &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
           read(sentinel->socket, &got, sizeof got) == sizeof got && got;
}

void sentinel_stop(const struct sentinel *sentinel) {
    close(sentinel->socket);
    if (sentinel->pid > 0 && kill(sentinel->pid, SIGKILL) == 0)
        waitpid(sentinel->pid, NULL, 0);
}
