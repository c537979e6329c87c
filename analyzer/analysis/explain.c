// A gap has up to three parts: the host is late, then it is inside the call, and then the work is
// on its way. Each part is laid over the evidence, strongest first, and what no evidence covers
// gets the part's own fallback.
#include "explain.h"

#include "thresholds.h"

enum {
    MAX_LAYERS = 4,
};

struct part {
    const struct idle_gap *gap;
    const struct spans *layers[MAX_LAYERS];
    size_t layer_count;
    enum reason fallback;
};

static enum reason reason_for(const struct part *part, struct span span) {
    bool is_long = span.end_ns - span.start_ns > LONG_PAUSE_NS;
    switch (span.activity) {
    case ACTIVITY_UNRECORDED:
        return REASON_UNRECORDED;
    case ACTIVITY_TRACING:
        return REASON_TRACER;
    case ACTIVITY_LOADING_INLINE:
        return REASON_LOADER_INLINE;
    case ACTIVITY_IN_LOADER:
        return REASON_LOADER_WAIT;
    case ACTIVITY_COLLECTING_GARBAGE:
        return REASON_GC;
    case ACTIVITY_CHECKPOINTING:
        return REASON_CHECKPOINT;
    case ACTIVITY_COMPILING:
        return REASON_COMPILE;
    case ACTIVITY_ALLOCATING:
        return REASON_ALLOCATOR;
    case ACTIVITY_COPYING:
    case ACTIVITY_SYNCHRONIZING:
        if (part->gap->follows_bulk_copy && (span.activity == ACTIVITY_COPYING || !is_long))
            return REASON_BULK_COPY;
        // A host that waits long for an idle device is waiting for something that we do not see.
        return is_long ? REASON_WORK_WAITING : REASON_SYNC;
    case ACTIVITY_RUNNING:
        return part->gap->batch_follows ? REASON_BUSY_BEFORE_UPLOAD : REASON_HOST_BUSY;
    case ACTIVITY_BLOCKED:
        return part->gap->batch_follows ? REASON_BLOCKED_BEFORE_UPLOAD : REASON_HOST_PAUSE;
    default:
        return part->fallback;
    }
}

static void charge(const struct part *part, int64_t start_ns, int64_t end_ns,
                   struct ledger *ledger) {
    while (start_ns < end_ns) {
        // Each layer can claim only what comes before the next span of a stronger one.
        struct span claim = {start_ns, end_ns, ACTIVITY_NONE};
        for (size_t i = 0; i < part->layer_count && !claim.activity; i++) {
            struct span next = spans_first(part->layers[i], start_ns, claim.end_ns);
            if (next.start_ns == start_ns)
                claim = next;
            else
                claim.end_ns = next.start_ns;
        }
        ledger->ns[reason_for(part, claim)] += claim.end_ns - start_ns;
        start_ns = claim.end_ns;
    }
}

static struct part part_with(const struct host *host, const struct idle_gap *gap,
                             enum reason fallback) {
    return (struct part){gap, {&host->lost, &host->processes[gap->process].overhead}, 2, fallback};
}

static void charge_plain(const struct host *host, const struct idle_gap *gap, int64_t start_ns,
                         int64_t end_ns, enum reason reason, struct ledger *ledger) {
    struct part part = part_with(host, gap, reason);
    charge(&part, start_ns, end_ns, ledger);
}

// Whether the thread was waiting for the device when it ran dry, which makes the gap a round trip.
static bool was_waiting(const struct host_thread *thread, int64_t time_ns) {
    enum activity activity = spans_first(&thread->known, time_ns - 1, time_ns).activity;
    return activity == ACTIVITY_SYNCHRONIZING || activity == ACTIVITY_COPYING;
}

static void charge_lateness(const struct host *host, const struct idle_gap *gap, int64_t end_ns,
                            struct ledger *ledger) {
    const struct host_thread *thread = &host->threads[gap->call->thread];
    bool is_long = end_ns - gap->start_ns > LONG_PAUSE_NS;
    struct part part = part_with(host, gap, REASON_DISPATCH);
    // The host's pause may have begun long before the device ran out of work.
    if (gap->batch_follows &&
        (end_ns - gap->start_ns > BATCH_PAUSE_NS || gap->call->pause_ns > LONG_PAUSE_NS))
        part.fallback = REASON_PAUSE_BEFORE_UPLOAD;
    else if (is_long)
        part.fallback = REASON_HOST_PAUSE;
    else if (was_waiting(thread, gap->start_ns))
        part.fallback = REASON_SYNC;
    part.layers[part.layer_count++] = &thread->known;
    if (is_long) // A sample is too coarse to speak for less.
        part.layers[part.layer_count++] = &thread->sampled;
    charge(&part, gap->start_ns, end_ns, ledger);
}

static enum reason inside_call(const struct idle_gap *gap, int64_t length_ns) {
    if (gap->ends_in_bulk_copy) // Pageable memory is staged first.
        return REASON_BULK_COPY;
    if (gap->call->kind == CALL_GRAPH_LAUNCH) // A large graph takes milliseconds.
        return REASON_DISPATCH;
    if (length_ns <= LONG_PAUSE_NS)
        return gap->call->kind == CALL_COPY ? REASON_SYNC : REASON_DISPATCH;
    // A call that began while the device was busy and is still open is blocked, not slow.
    bool blocked = gap->call->kind == CALL_COPY || gap->call->start_ns < gap->start_ns;
    return blocked ? REASON_WORK_WAITING : REASON_SLOW_LAUNCH;
}

static enum reason after_call(const struct idle_gap *gap, int64_t length_ns) {
    if (length_ns > LONG_PAUSE_NS)
        return REASON_WORK_WAITING;
    if (gap->ends_in_bulk_copy)
        return REASON_BULK_COPY;
    return gap->call->end_ns <= gap->start_ns ? REASON_QUEUED : REASON_DISPATCH;
}

static enum reason without_call(const struct idle_gap *gap) {
    if (gap->end_ns - gap->start_ns <= LONG_PAUSE_NS)
        return REASON_QUEUED; // Mostly work that was issued before the recording began.
    return gap->batch_follows ? REASON_PAUSE_BEFORE_UPLOAD : REASON_UNRECORDED;
}

void explain_gap(const struct host *host, const struct idle_gap *gap, struct ledger *ledger) {
    if (!gap->call) {
        charge_plain(host, gap, gap->start_ns, gap->end_ns, without_call(gap), ledger);
        return;
    }
    // A launch whose record is missing may have kept the device busy from then on.
    int64_t orphan_ns = call_index_first_orphan_ns(host->calls, gap->call, gap->latest_call);
    int64_t end_ns = CLAMP(orphan_ns, gap->start_ns, gap->end_ns);
    ledger->ns[REASON_UNRECORDED] += gap->end_ns - end_ns;
    int64_t called_ns = CLAMP(gap->call->start_ns, gap->start_ns, end_ns);
    int64_t returned_ns = CLAMP(gap->call->end_ns, called_ns, end_ns);
    if (called_ns > gap->start_ns)
        charge_lateness(host, gap, called_ns, ledger);
    charge_plain(host, gap, called_ns, returned_ns, inside_call(gap, returned_ns - called_ns),
                 ledger);
    charge_plain(host, gap, returned_ns, end_ns, after_call(gap, end_ns - returned_ns), ledger);
}
