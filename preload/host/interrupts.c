#include "interrupts.h"

#include "proc.h"
#include "recorder/clock.h"
#include "recorder/reserve.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SLOTS = 32,
    NS_PER_US = 1000,
};

enum slot_state {
    SLOT_FREE,
    SLOT_FILLING,
    SLOT_READY,
};

// The state passes a slot between the handler and the collector; only its holder touches the rest.
static struct slot {
    _Atomic enum slot_state state;
    struct trace_sample sample;
    struct snapshot snapshot;
} * slots;

// A signal handler. It only copies: unwinding here would deadlock against the loader's lock.
static void on_timer(int signal, siginfo_t *info, void *context) {
    (void)signal;
    if (info->si_code != SI_TIMER)
        return;
    int job_errno = errno;
    for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
        enum slot_state expected = SLOT_FREE;
        if (!atomic_compare_exchange_strong(&slot->state, &expected, SLOT_FILLING))
            continue;
        int64_t period_ns = (int64_t)info->si_value.sival_int * NS_PER_US;
        slot->sample = (struct trace_sample){.time_ns = clock_now_ns(),
                                             .period_ns = period_ns * (1 + info->si_overrun),
                                             .tid = (uint32_t)syscall(SYS_gettid),
                                             .running = true};
        snapshot_from_signal(&slot->snapshot, context);
        slot->state = SLOT_READY;
        break;
    }
    errno = job_errno;
}

bool interrupts_open(void) {
    struct sigaction current;
    slots = reserve_zeroed(SLOTS * sizeof *slots);
    if (!slots || sigaction(SIGURG, NULL, &current) != 0 || current.sa_handler != SIG_DFL)
        return false;
    struct sigaction ours = {.sa_sigaction = on_timer,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    return sigaction(SIGURG, &ours, NULL) == 0;
}

bool interrupts_still_ours(void) {
    struct sigaction current;
    return sigaction(SIGURG, NULL, &current) == 0 && current.sa_sigaction == on_timer;
}

bool interrupts_start(uint32_t tid, int64_t period_ns, timer_t *timer) {
    // Such a thread could pick the signal up later, in sigwait or ppoll.
    if (proc_thread_blocks_signal(tid, SIGURG))
        return false;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SIGURG,
                             .sigev_value.sival_int = (int)(period_ns / NS_PER_US)};
    event._sigev_un._tid = (pid_t)tid;
    if (timer_create(proc_thread_cpu_clock(tid), &event, timer) != 0)
        return false;
    struct timespec period = clock_timespec(period_ns);
    timer_settime(*timer, 0, &(struct itimerspec){period, period}, NULL);
    return true;
}

void interrupts_collect(void (*take)(void *context, const struct trace_sample *sample,
                                     const struct snapshot *snapshot),
                        void *context) {
    for (struct slot *slot = slots; slots && slot < slots + SLOTS; slot++) {
        if (slot->state != SLOT_READY)
            continue;
        take(context, &slot->sample, &slot->snapshot);
        slot->state = SLOT_FREE;
    }
}
