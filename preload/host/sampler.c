#include "sampler.h"

#include "gpufed/variables.h"
#include "interrupts.h"
#include "modules.h"
#include "proc.h"
#include "recorder/clock.h"
#include "recorder/notices.h"
#include "symbols.h"
#include "timers.h"
#include "unwinder.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_TICK_NS (10 * NS_PER_MS)
#define DISCOVERY_PERIOD_NS (100 * NS_PER_MS)
enum {
    MAX_THREADS = TIMERS_MAX,
    UNFAVOURED_SLOWDOWN = 10,
};

static struct thread {
    uint32_t tid;
    bool favoured;
    bool ours;
    struct timer *timer;
    int64_t due_ns;
    // A blocked thread's stack holds for as long as its CPU clock stands still.
    int64_t cpu_ns;
    size_t depth;
    uint64_t stack[TRACE_MAX_FRAMES];
} threads[MAX_THREADS];
static size_t thread_count;

static int64_t period_ns; // 0 when sampling is off.
static int64_t discovery_due_ns;

static long configured_hz(void) {
    const char *text = getenv(GPUFED_SAMPLE_HZ);
    if (!text || !*text)
        return GPUFED_DEFAULT_SAMPLE_HZ;
    char *end;
    long hz = strtol(text, &end, 10);
    if (!*end && hz >= 0 && hz <= GPUFED_MAX_SAMPLE_HZ)
        return hz;
    notice(GPUFED_SAMPLE_HZ " must be a number from 0 to %d: using %d", GPUFED_MAX_SAMPLE_HZ,
           GPUFED_DEFAULT_SAMPLE_HZ);
    return GPUFED_DEFAULT_SAMPLE_HZ;
}

void sampler_open(void) {
    long hz = configured_hz();
    if (hz == 0)
        return;
    period_ns = NS_PER_S / hz;
    if (!unwinder_open())
        notice("stacks have one frame only: libunwind (package libunwind8) was not found");
    interrupts_open();
}

int64_t sampler_tick_ns(void) {
    return period_ns && period_ns < LONGEST_TICK_NS ? period_ns : LONGEST_TICK_NS;
}

static int64_t period_of(const struct thread *thread) {
    return thread->favoured ? period_ns : period_ns * UNFAVOURED_SLOWDOWN;
}

static void restart_timer(struct thread *thread) {
    if (!thread->timer)
        thread->timer = timers_add(thread->tid);
    timers_start(thread->timer, period_of(thread));
}

static struct thread *find_thread(uint32_t tid) {
    for (size_t i = 0; i < thread_count; i++)
        if (threads[i].tid == tid)
            return &threads[i];
    return NULL;
}

static struct thread *add_thread(uint32_t tid) {
    if (thread_count == MAX_THREADS)
        return NULL;
    threads[thread_count] = (struct thread){.tid = tid, .favoured = tid == (uint32_t)getpid()};
    return &threads[thread_count++];
}

void sampler_favour(uint32_t tid) {
    struct thread *thread = find_thread(tid);
    if (!thread && period_ns)
        thread = add_thread(tid);
    if (thread) {
        thread->favoured = true;
        thread->due_ns = 0;
        restart_timer(thread);
    }
}

static void discover_threads(struct trace_writer *writer) {
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        uint32_t tid = (uint32_t)strtoul(entry->d_name, NULL, 10);
        char name[PROC_NAME_BYTES];
        struct thread *thread =
            tid && !find_thread(tid) && proc_thread_name(tid, name) ? add_thread(tid) : NULL;
        if (!thread)
            continue;
        thread->ours = strncmp(name, SAMPLER_OWN_PREFIX, strlen(SAMPLER_OWN_PREFIX)) == 0;
        if (!thread->ours) {
            trace_write_thread(writer, tid, name);
            restart_timer(thread);
        }
    }
    closedir(tasks);
}

// Leaves the thread's stack empty where it turns out to be running.
static void read_blocked_stack(struct thread *thread, int64_t cpu_ns) {
    static struct snapshot snapshot;
    bool stood_still = cpu_ns == thread->cpu_ns;
    thread->cpu_ns = cpu_ns;
    if (stood_still && thread->depth)
        return;
    thread->depth = 0;
    enum proc_position position = proc_thread_position(
        thread->tid, &snapshot.registers[SNAPSHOT_SP], &snapshot.registers[SNAPSHOT_PC]);
    if (position == PROC_HIDDEN && stood_still)
        thread->stack[thread->depth++] = FRAME_UNKNOWN;
    if (position != PROC_BLOCKED)
        return;
    snapshot_copy_stack(&snapshot);
    // If it has run meanwhile, the copy is of no one moment.
    if (clock_read_ns(proc_thread_cpu_clock(thread->tid)) == cpu_ns)
        thread->depth = unwinder_walk(&snapshot, thread->stack);
}

// Returns false for a thread that has ended.
static bool sample_if_blocked(struct trace_writer *writer, struct thread *thread) {
    int64_t now_ns = clock_now_ns();
    int64_t cpu_ns = clock_read_ns(proc_thread_cpu_clock(thread->tid));
    if (cpu_ns < 0)
        return false;
    thread->due_ns = now_ns + period_of(thread) - sampler_tick_ns() / 2;
    read_blocked_stack(thread, cpu_ns);
    struct trace_sample sample = {
        .time_ns = now_ns, .period_ns = period_of(thread), .tid = thread->tid};
    if (thread->depth) {
        trace_write_sample(writer, &sample, thread->stack, thread->depth);
    } else if (!timers_running(thread->timer)) { // Its state is known, though its stack is not.
        sample.running = true;
        trace_write_sample(writer, &sample, &(uint64_t){FRAME_UNKNOWN}, 1);
        restart_timer(thread);
    }
    return true;
}

static void write_running(void *writer, const struct trace_sample *sample,
                          const struct snapshot *snapshot) {
    uint64_t stack[TRACE_MAX_FRAMES];
    trace_write_sample(writer, sample, stack, unwinder_walk(snapshot, stack));
}

void sampler_tick(struct trace_writer *writer) {
    if (!period_ns)
        return;
    interrupts_check();
    if (modules_refresh()) {
        unwinder_forget();
        trace_forget_frames(writer);
    }
    int64_t now_ns = clock_now_ns();
    if (now_ns >= discovery_due_ns) {
        discover_threads(writer);
        discovery_due_ns = now_ns + DISCOVERY_PERIOD_NS;
    }
    for (size_t i = thread_count; i-- > 0;) {
        struct thread *thread = &threads[i];
        if (thread->ours || now_ns < thread->due_ns || sample_if_blocked(writer, thread))
            continue;
        timers_remove(thread->timer);
        *thread = threads[--thread_count];
    }
    interrupts_collect(write_running, writer);
}

void sampler_stop(void) {
    timers_forbid();
}
