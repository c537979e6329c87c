// Two threads work in the background. One writes the trace and samples the host. The other alone
// talks to CUPTI and the driver, so that a call which hangs there costs only the device's records.
#include "session.h"

#include "clock.h"
#include "demangle.h"
#include "device/cards.h"
#include "device/tracer.h"
#include "host/sampler.h"
#include "notices.h"
#include "queues.h"
#include "scribe.h"
#include "strings.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define DEVICE_PERIOD_NS (200 * NS_PER_MS)
#define FIRST_LOOK_NS (10 * NS_PER_MS) // So that even a job that dies at once names its card.
// How long each thread may delay the job's exit.
#define EXIT_DEADLINE_NS (5 * NS_PER_S)

_Atomic enum session_state session_state;

struct worker {
    pthread_t thread;
    sem_t stop;
    bool started;
};

static struct worker device_worker, scribe_worker;
static pid_t recorded_pid;
static atomic_bool device_finished;

static bool told_to_stop(struct worker *worker, int64_t within_ns) {
    struct timespec until = clock_timespec(clock_read_ns(CLOCK_REALTIME) + within_ns);
    return sem_timedwait(&worker->stop, &until) == 0;
}

static void *watch_device(void *unused) {
    pthread_setname_np(pthread_self(), SAMPLER_OWN_PREFIX "device");
    for (int64_t wait_ns = FIRST_LOOK_NS; !told_to_stop(&device_worker, wait_ns);
         wait_ns = DEVICE_PERIOD_NS) {
        cards_discover();
        tracer_flush(false);
    }
    cards_discover();
    tracer_flush(true);
    device_finished = true;
    return unused;
}

static void *write_trace(void *unused) {
    pthread_setname_np(pthread_self(), SAMPLER_OWN_PREFIX "writer");
    while (scribe_tick() && !told_to_stop(&scribe_worker, sampler_tick_ns()))
        continue;
    session_state = SESSION_OVER;
    scribe_close(device_finished);
    return unused;
}

// The thread is born with every signal blocked, so the job's signals never land on it.
static bool start_worker(struct worker *worker, void *(*work)(void *)) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, DEMANGLE_STACK_BYTES);
    sem_init(&worker->stop, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&worker->thread, &attributes, work, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    worker->started = error == 0;
    errno = error;
    if (error)
        notice("not recording: cannot start a thread: %m");
    return worker->started;
}

static void stop_worker(struct worker *worker) {
    if (!worker->started)
        return;
    struct timespec until = clock_timespec(clock_read_ns(CLOCK_REALTIME) + EXIT_DEADLINE_NS);
    sem_post(&worker->stop);
    pthread_timedjoin_np(worker->thread, NULL, &until);
}

static void finish(void) {
    if (getpid() != recorded_pid)
        return;
    stop_worker(&device_worker);
    stop_worker(&scribe_worker);
}

// CUDA does not survive a fork, and CUPTI hangs if it is called after one.
static void disown(void) {
    session_state = SESSION_OVER;
}

static bool start(void) {
    if (!strings_open() || !queues_open()) {
        notice("not recording: cannot reserve memory: %m");
        return false;
    }
    if (!scribe_open())
        return false;
    recorded_pid = getpid();
    pthread_atfork(NULL, NULL, disown);
    sampler_open();
    cards_open();
    tracer_start();
    // Exit handlers run last to first, so this one runs while CUPTI is still up.
    atexit(finish);
    session_state = SESSION_RECORDING;
    return start_worker(&device_worker, watch_device) && start_worker(&scribe_worker, write_trace);
}

void session_start(void) {
    enum session_state idle = SESSION_IDLE;
    if (!atomic_compare_exchange_strong(&session_state, &idle, SESSION_STARTING))
        return;
    int job_errno = errno;
    if (!start())
        session_state = SESSION_OVER;
    errno = job_errno;
}
