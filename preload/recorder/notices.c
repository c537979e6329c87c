#include "notices.h"

#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_NOTICES = 8,
    NOTICE_BYTES = 512,
};

static struct {
    atomic_bool ready;
    char text[NOTICE_BYTES];
} notices[MAX_NOTICES];
static atomic_uint posted;
static unsigned taken;

// The job's stderr may be a pipe that nobody reads any more, and that must not kill it.
static void print_without_sigpipe(const char *line) {
    sigset_t pipe_only, before, pending;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &before);
    sigpending(&pending);
    if (write(STDERR_FILENO, line, strlen(line)) < 0 && !sigismember(&pending, SIGPIPE))
        sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void notice(const char *format, ...) {
    unsigned index = posted < MAX_NOTICES ? posted++ : MAX_NOTICES;
    if (index >= MAX_NOTICES)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notices[index].text, NOTICE_BYTES, format, arguments);
    va_end(arguments);
    notices[index].ready = true;

    char line[NOTICE_BYTES + 16];
    snprintf(line, sizeof line, "gpufed: %s\n", notices[index].text);
    print_without_sigpipe(line);
}

const char *notices_next(void) {
    return taken < MAX_NOTICES && notices[taken].ready ? notices[taken++].text : NULL;
}
