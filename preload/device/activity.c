#include "activity.h"

#include "buffers.h"
#include "decode.h"
#include "recorder/clock.h"
#include "recorder/lost.h"
#include "recorder/notices.h"
#include "recorder/session.h"

#include <errno.h>

// CUPTI maps the GPU's clock onto the host's only roughly. Beyond this, a time is nonsense.
#define CLOCK_SLACK_NS (100 * NS_PER_MS)

static int64_t opened_ns;
static _Atomic int64_t last_delivery_ns;
static _Atomic uint64_t lost, unfinished;
static atomic_bool ending;

bool activity_open(void) {
    last_delivery_ns = opened_ns = clock_now_ns();
    return buffers_open();
}

void activity_buffer_requested(uint8_t **buffer, size_t *size_bytes, size_t *max_records) {
    // Declining crashes older releases.
    *buffer = buffers_lend((struct loan){clock_now_ns(), device_clock_fix()},
                           cupti.version >= CUPTI_RELEASE_12_9, size_bytes);
    *max_records = 0; // As many as fit.
}

static void mark_lost(int64_t since_ns, const char *why) {
    struct record record = lost_since(since_ns, why);
    queues_push(&record);
}

// The length is kept as CUPTI measured it.
static bool convert_times(struct record *record, const struct clock_span *clock) {
    int64_t latest_ns = clock->to.time_ns + CLOCK_SLACK_NS;
    if (record->start_ns <= 0 || record->end_ns < record->start_ns)
        return false;
    int64_t length_ns = record->end_ns - record->start_ns;
    record->start_ns = device_clock_convert(clock, (uint64_t)record->start_ns);
    if (record->start_ns <= 0 || record->start_ns < opened_ns - CLOCK_SLACK_NS ||
        length_ns > latest_ns - record->start_ns)
        return false;
    record->end_ns = record->start_ns + length_ns;
    return true;
}

// Without a clock, no time can be trusted.
static void take_activity(const CUpti_Activity *activity, const struct clock_span *clock) {
    struct record record;
    if (!decode_activity(activity, &record)) {
        NOTICE_ONCE("CUPTI sent records of an unknown kind (%d), which are skipped",
                    activity->kind);
        return;
    }
    bool timeless = record.end_ns == 0;
    if (record.category && clock && convert_times(&record, clock))
        queues_push(&record);
    else if (trace_is_operation(record.category))
        atomic_fetch_add(timeless && ending ? &unfinished : &lost, 1);
}

static void take_buffer(uint8_t *buffer, size_t valid_bytes, const struct loan *loan) {
    struct clock_span clock = device_clock_since(loan->fix);
    bool stepped = device_clock_stepped(&clock);
    if (stepped)
        mark_lost(loan->lent_ns, "Wall clock stepped");
    CUptiResult result;
    for (CUpti_Activity *activity = NULL;
         (result = cupti.ActivityGetNextRecord(buffer, valid_bytes, &activity)) == CUPTI_SUCCESS;)
        take_activity(activity, stepped ? NULL : &clock);
    // A forced flush may also end a buffer in a record that CUPTI had not filled in.
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED && !ending) {
        lost++; // At the least.
        mark_lost(loan->lent_ns, "Unreadable CUPTI buffer");
        NOTICE_ONCE("CUPTI could not read a record of its own (error %d): the rest of that buffer "
                    "is lost",
                    result);
    }
}

// All that is known of these is that they came after the previous delivery.
static void take_dropped(CUcontext context, uint32_t stream) {
    size_t dropped = 0;
    if (cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS && dropped) {
        lost += dropped;
        mark_lost(last_delivery_ns, "CUPTI dropped records");
    }
    last_delivery_ns = clock_now_ns();
}

void activity_buffer_completed(CUcontext context, uint32_t stream, uint8_t *buffer,
                               size_t size_bytes, size_t valid_bytes) {
    (void)size_bytes;
    const struct loan *loan = buffers_loan(buffer);
    if (!loan)
        return;
    int job_errno = errno;
    if (session_state != SESSION_OVER) {
        take_dropped(context, stream);
        if (valid_bytes > 0)
            take_buffer(buffer, valid_bytes, loan);
    }
    buffers_return(buffer);
    errno = job_errno;
}

void activity_expect_unfinished(void) {
    ending = true;
}

uint64_t activity_lost(void) {
    return lost;
}

uint64_t activity_unfinished(void) {
    return unfinished;
}
