// Newer releases append fields to each record and move none, so the oldest layout that has the
// fields we need reads them all.
#include "activity.h"

#include "buffers.h"
#include "device_clock.h"
#include "recorder/clock.h"
#include "recorder/queues.h"
#include "recorder/session.h"
#include "recorder/strings.h"

#include <errno.h>
#include <stdio.h>

// The trace spells copies as PyTorch's profiler does, and the analyzer reads both alike.
static const char *const copy_kinds[] = {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                         "AtoD",    "DtoA", "DtoD", "HtoH", "PtoP"};
static const char *const memory_kinds[] = {"Unknown",       "Pageable",      "Pinned",
                                           "Device",        "Array",         "Managed",
                                           "Device Static", "Managed Static"};
#define NAME_OF(names, kind) (names)[(kind) < sizeof(names) / sizeof *(names) ? (kind) : 0]

static const struct {
    CUpti_ActivityOverheadKind kind;
    const char *name;
} own_overheads[] = {
    // Buffer flushes are left out: they run on our thread, and hold up no other.
    {CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION, "CUPTI instrumentation"},
    {CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE, "CUPTI resources"},
    {CUPTI_ACTIVITY_OVERHEAD_ACTIVITY_BUFFER_REQUEST, "CUPTI buffer request"},
};

static _Atomic uint64_t lost;
static _Atomic int64_t last_delivery_ns;

static void push(struct record record, uint64_t start, uint64_t end) {
    record.start_ns = device_clock_convert(start);
    record.end_ns = device_clock_convert(end);
    // Work that was unfinished at a forced flush has no times.
    if (start == 0 || end < start || record.start_ns <= 0)
        lost++;
    else
        queues_push(&record);
}

// The four kinds of device work name these fields alike.
#define PUSH_WORK(from, ...)                                       \
    push((struct record){.device = (uint8_t)(from)->deviceId,      \
                         .stream = (from)->streamId,               \
                         .links = {(from)->correlationId},         \
                         .link_count = (from)->correlationId != 0, \
                         .link_shared = (from)->graphNodeId != 0,  \
                         __VA_ARGS__},                             \
         (from)->start, (from)->end)

static void push_kernel(const CUpti_ActivityKernel9 *kernel) {
    struct launch_shape shape = {{kernel->gridX, kernel->gridY, kernel->gridZ},
                                 {kernel->blockX, kernel->blockY, kernel->blockZ}};
    PUSH_WORK(kernel, .category = TRACE_KERNEL, .name_id = strings_name_id(kernel->name),
              .shape_id = strings_shape_id(&shape));
}

static uint16_t copy_name_id(uint8_t kind, uint8_t source, uint8_t target) {
    char name[64];
    snprintf(name, sizeof name, "Memcpy %s (%s -> %s)", NAME_OF(copy_kinds, kind),
             NAME_OF(memory_kinds, source), NAME_OF(memory_kinds, target));
    return strings_name_id(name);
}

#define PUSH_COPY(copy)                                                  \
    PUSH_WORK(copy, .category = TRACE_COPY, .size_bytes = (copy)->bytes, \
              .name_id = copy_name_id((copy)->copyKind, (copy)->srcKind, (copy)->dstKind))

static void push_memset(const CUpti_ActivityMemset4 *set) {
    PUSH_WORK(set, .category = TRACE_MEMSET, .size_bytes = set->bytes,
              .name_id = strings_name_id("Memset"));
}

static void push_overhead(const CUpti_ActivityOverhead *overhead) {
    for (size_t i = 0; i < sizeof own_overheads / sizeof *own_overheads; i++)
        if (overhead->overheadKind == own_overheads[i].kind && overhead->start)
            push((struct record){.category = TRACE_OVERHEAD,
                                 .name_id = strings_name_id(own_overheads[i].name)},
                 overhead->start, overhead->end);
}

static void push_activity(const CUpti_Activity *activity) {
    switch (activity->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        push_kernel((const CUpti_ActivityKernel9 *)activity);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        PUSH_COPY((const CUpti_ActivityMemcpy5 *)activity);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        PUSH_COPY((const CUpti_ActivityMemcpyPtoP4 *)activity);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        push_memset((const CUpti_ActivityMemset4 *)activity);
        break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        push_overhead((const CUpti_ActivityOverhead *)activity);
        break;
    default:
        break;
    }
}

// All that is known of a loss is that it came after the previous delivery.
static void mark_lost(const char *why) {
    queues_push(&(struct record){.category = TRACE_LOST,
                                 .name_id = strings_name_id(why),
                                 .start_ns = last_delivery_ns,
                                 .end_ns = clock_now_ns()});
}

void activity_buffer_requested(uint8_t **buffer, size_t *size_bytes, size_t *max_records) {
    int64_t never = 0;
    atomic_compare_exchange_strong(&last_delivery_ns, &never, clock_now_ns());
    *buffer = buffers_lend(size_bytes);
    *max_records = 0; // As many as fit.
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t valid_bytes) {
    if (device_clock_calibrate())
        mark_lost("Wall clock stepped");
    size_t dropped = 0;
    if (cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS && dropped) {
        lost += dropped;
        mark_lost("CUPTI dropped records");
    }
    CUptiResult result = CUPTI_ERROR_INVALID_PARAMETER;
    if (buffers_readable(buffer))
        for (CUpti_Activity *activity = NULL;
             (result = cupti.ActivityGetNextRecord(buffer, valid_bytes, &activity)) ==
             CUPTI_SUCCESS;)
            push_activity(activity);
    if (valid_bytes > 0 && result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
        lost++; // At the least.
        mark_lost("Unreadable CUPTI buffer");
    }
    last_delivery_ns = clock_now_ns();
}

void activity_buffer_completed(CUcontext context, uint32_t stream, uint8_t *buffer,
                               size_t size_bytes, size_t valid_bytes) {
    (void)size_bytes;
    int job_errno = errno;
    if (session_recording())
        take_buffer(context, stream, buffer, valid_bytes);
    if (buffers_readable(buffer))
        buffers_return(buffer);
    errno = job_errno;
}

uint64_t activity_lost(void) {
    return lost;
}
