// The C library's own functions, behind our hooks.
#pragma once

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBC_FUNCTIONS(X) \
    X(_exit)              \
    X(_Exit)              \
    X(kill) X(raise) X(sigaction) X(signal) X(__sysv_signal) X(sigprocmask) X(pthread_sigmask)

#define LIBC_INDEX(name) LIBC_##name,
enum libc_function {
    LIBC_FUNCTIONS(LIBC_INDEX) LIBC_FUNCTION_COUNT
};

// Looks them all up, which a signal handler could not. Until then each is found when it is needed.
void libc_find_functions(void);
void *libc_function(enum libc_function function);

#define REAL(name) ((__typeof__(name) *)libc_function(LIBC_##name))
