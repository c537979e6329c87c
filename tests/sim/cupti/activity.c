// CUPTI's activity API. Each thread fills its own buffer, borrowed from the client. A worker hands
// back full buffers once all their work is complete, and a flush hands back partial ones too.
#include "core/api.h"
#include "core/clock.h"
#include "records.h"
#include "settings.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    WORKER_PERIOD_US = 10000,
};

struct buffer {
    struct buffer *next; // Newest first.
    pthread_t thread;
    bool full;
    uint8_t *bytes;
    size_t size_bytes, used_bytes;
    int64_t complete_ns;
    size_t count;
    struct sim_operation operations[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t delivery = PTHREAD_MUTEX_INITIALIZER; // A flush waits for the worker's.
static struct buffer *buffers;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static _Atomic bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static atomic_size_t dropped;
static bool unordered;

static struct buffer *borrow_buffer(void) {
    uint8_t *bytes = NULL;
    size_t size_bytes = 0, max_records = 0;
    request(&bytes, &size_bytes, &max_records);
    if ((uintptr_t)bytes % 8 != 0 || max_records != 0)
        sim_unmodelled("an unaligned buffer, or a limit on its records");
    if (!bytes || size_bytes < record_size(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL))
        return NULL;
    size_t capacity = size_bytes / record_size(CUPTI_ACTIVITY_KIND_MEMSET); // The smallest.
    struct buffer *buffer = malloc(sizeof *buffer + capacity * sizeof *buffer->operations);
    if (buffer) {
        *buffer = (struct buffer){
            .next = buffers, .thread = pthread_self(), .bytes = bytes, .size_bytes = size_bytes};
        buffers = buffer;
    }
    return buffer;
}

static void on_operation(const struct sim_operation *operation) {
    if (!enabled[record_kind(operation)])
        return;
    size_t size_bytes = record_size(record_kind(operation));
    pthread_mutex_lock(&lock);
    struct buffer *buffer = buffers;
    while (buffer && !pthread_equal(buffer->thread, pthread_self()))
        buffer = buffer->next;
    if (buffer && buffer->used_bytes + size_bytes > buffer->size_bytes)
        buffer->full = true;
    if (!buffer || buffer->full)
        buffer = borrow_buffer();
    if (buffer) {
        buffer->operations[buffer->count++] = *operation;
        buffer->used_bytes += size_bytes;
        if (operation->end_ns > buffer->complete_ns)
            buffer->complete_ns = operation->end_ns;
    } else {
        dropped++;
    }
    pthread_mutex_unlock(&lock);
}

static void hand_back(struct buffer *buffer) {
    static unsigned seed = 1;
    int64_t now_ns = sim_now_ns();
    uint8_t *out = buffer->bytes;
    for (size_t i = 0; i < buffer->count; i++) {
        size_t pick = unordered ? i + (size_t)rand_r(&seed) % (buffer->count - i) : i;
        const struct sim_operation *operation = &buffer->operations[pick];
        record_write(out, operation, operation->end_ns <= now_ns);
        out += record_size(record_kind(operation));
        buffer->operations[pick] = buffer->operations[i];
    }
    complete(NULL, 0, buffer->bytes, buffer->size_bytes, buffer->used_bytes);
    free(buffer);
}

enum reach {
    FULL_AND_COMPLETE,
    COMPLETE,
    EVERYTHING,
};

static void deliver(enum reach reach) {
    struct buffer *due = NULL, **tail = &due;
    pthread_mutex_lock(&delivery);
    pthread_mutex_lock(&lock);
    int64_t now_ns = sim_now_ns();
    for (struct buffer **link = &buffers, *buffer; (buffer = *link);) {
        if (reach != EVERYTHING &&
            (buffer->complete_ns > now_ns || (reach == FULL_AND_COMPLETE && !buffer->full))) {
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        buffer->next = *tail;
        *tail = buffer;
        if (unordered) // Keeps them newest first.
            tail = &buffer->next;
    }
    pthread_mutex_unlock(&lock);
    for (struct buffer *next; due; due = next) {
        next = due->next;
        hand_back(due);
    }
    pthread_mutex_unlock(&delivery);
}

static void *work(void *unused) {
    pthread_setname_np(pthread_self(), "gpusim-cupti");
    for (;;) {
        usleep(WORKER_PERIOD_US);
        deliver(FULL_AND_COMPLETE);
    }
    return unused;
}

static void start_worker(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t worker;
    if (pthread_create(&worker, NULL, work, NULL) == 0)
        pthread_detach(worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
    if (!requested || !completed)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (request)
        sim_unmodelled("a second client of CUPTI's activity API");
    request = requested;
    complete = completed;
    unordered = getenv(GPUSIM_UNORDERED) != NULL;
    sim_observer.operation = on_operation;
    start_worker();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    // There is no peer to copy to, and the simulated CUPTI reports no overhead.
    if (!record_size(kind) && kind != CUPTI_ACTIVITY_KIND_MEMCPY2 &&
        kind != CUPTI_ACTIVITY_KIND_OVERHEAD)
        sim_unmodelled("this kind in cuptiActivityEnable");
    enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    if (!request)
        return CUPTI_ERROR_INVALID_OPERATION;
    deliver(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? EVERYTHING : COMPLETE);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    *count = atomic_exchange(&dropped, 0);
    return CUPTI_SUCCESS;
}
