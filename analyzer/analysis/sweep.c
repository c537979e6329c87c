#include "sweep.h"

#include "explain.h"
#include "statistics.h"
#include "thresholds.h"

// Where operations overlap, the first of these that is running takes the time.
enum tier {
    TIER_COMPUTE,
    TIER_COMMUNICATION,
    TIER_BULK_COPY,
    TIER_BULK_DOWNLOAD,
    TIER_SMALL_COPY,
    TIER_COUNT,
};

static const enum reason tier_reasons[TIER_COUNT] = {
    REASON_COMPUTE, REASON_COMMUNICATION, REASON_BULK_COPY, REASON_BULK_DOWNLOAD, REASON_SYNC};

struct joined_operation {
    struct event event;
    struct issuing_call call;
};

struct sweep {
    const struct timeline *timeline;
    struct host *host;
    struct window window;
    GStringChunk *names;
    struct device_findings out;

    // Operations wait here, so that a gap can be judged by the few that follow it.
    struct joined_operation waiting[BATCH_LOOKAHEAD_OPERATIONS];
    size_t first_waiting, waiting_count;

    int64_t charged_ns; // All time before this is accounted for.
    int64_t tier_ends_ns[TIER_COUNT];
    int64_t busy_until_ns;
    bool ended_with_bulk_copy;
    uint64_t latest_call;

    uint32_t step;
    int64_t step_start_ns;
    struct distribution steps;
    struct gap_statistics gaps, window_gaps;
    struct work_statistics *work;
};

struct sweep *sweep_new(const struct timeline *timeline, struct host *host, struct window window,
                        GStringChunk *names) {
    struct sweep *sweep = g_new(struct sweep, 1);
    *sweep = (struct sweep){.timeline = timeline,
                            .host = host,
                            .window = window,
                            .names = names,
                            .charged_ns = window.span_start_ns,
                            .busy_until_ns = window.span_start_ns,
                            .steps = {.exact_limit = EXACT_OTHERS}};
    sweep->gaps = gap_statistics_new(&sweep->out.gaps);
    sweep->window_gaps = gap_statistics_new(&sweep->out.window_gaps);
    sweep->work = work_statistics_new(&sweep->out);
    return sweep;
}

static enum tier tier_of(const struct event *operation) {
    switch (operation->detail) {
    case OPERATION_KERNEL:
    case OPERATION_MEMSET:
    case OPERATION_DEVICE_COPY:
        return TIER_COMPUTE;
    case OPERATION_COLLECTIVE:
    case OPERATION_PEER_COPY:
        return TIER_COMMUNICATION;
    default:
        if (operation->size_bytes ? operation->size_bytes >= BULK_COPY_BYTES
                                  : operation->end_ns - operation->start_ns >= BULK_COPY_NS)
            return operation->detail == OPERATION_DOWNLOAD ? TIER_BULK_DOWNLOAD : TIER_BULK_COPY;
        return TIER_SMALL_COPY;
    }
}

static bool is_bulk(enum tier tier) {
    return tier == TIER_BULK_COPY || tier == TIER_BULK_DOWNLOAD;
}

static void charge_busy_time(struct sweep *sweep, int64_t until_ns) {
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        int64_t start_ns = sweep->charged_ns, end_ns = MIN(sweep->tier_ends_ns[tier], until_ns);
        if (end_ns <= start_ns)
            continue;
        int64_t inside_ns =
            MIN(end_ns, sweep->window.end_ns) - MAX(start_ns, sweep->window.start_ns);
        sweep->out.ledger.ns[tier_reasons[tier]] += MAX(inside_ns, 0);
        sweep->out.busy_ns += end_ns - start_ns;
        sweep->charged_ns = end_ns;
    }
    sweep->charged_ns = until_ns;
}

static struct joined_operation *waiting_at(struct sweep *sweep, size_t position) {
    return &sweep->waiting[(sweep->first_waiting + position) % BATCH_LOOKAHEAD_OPERATIONS];
}

static bool batch_follows(struct sweep *sweep) {
    int64_t limit_ns = waiting_at(sweep, 0)->event.start_ns + LONG_PAUSE_NS;
    for (size_t i = 0; i < sweep->waiting_count; i++) {
        const struct event *operation = &waiting_at(sweep, i)->event;
        if (operation->detail == OPERATION_UPLOAD && operation->start_ns <= limit_ns &&
            (operation->size_bytes >= BATCH_BYTES || tier_of(operation) == TIER_BULK_COPY))
            return true;
    }
    return false;
}

// The window's edges are edges of operations, so a gap lies wholly inside or outside it.
static void take_gap(struct sweep *sweep, const struct event *next,
                     const struct issuing_call *call) {
    struct gap gap = {.offset_ns = sweep->busy_until_ns - sweep->window.span_start_ns,
                      .length_ns = next->start_ns - sweep->busy_until_ns,
                      .account = ACCOUNT_COUNT,
                      .next_operation = sweep->timeline->names->pdata[next->name]};
    if (sweep->busy_until_ns >= sweep->window.start_ns && next->start_ns <= sweep->window.end_ns) {
        struct ledger charges = {0};
        explain_gap(sweep->host,
                    &(struct idle_gap){.start_ns = sweep->busy_until_ns,
                                       .end_ns = next->start_ns,
                                       .process = next->process,
                                       .call = call,
                                       .latest_call = sweep->latest_call,
                                       .follows_bulk_copy = sweep->ended_with_bulk_copy,
                                       .ends_in_bulk_copy = is_bulk(tier_of(next)),
                                       .batch_follows = batch_follows(sweep)},
                    &charges);
        ledger_add(&sweep->out.ledger, &charges);
        if (gap.length_ns > sweep->out.window_gaps.worst[WORST_GAPS - 1].length_ns)
            gap.account = ledger_largest_loss(&charges, ACCOUNT_COUNT);
        gap_statistics_add(&sweep->window_gaps, gap, sweep->names);
    }
    gap_statistics_add(&sweep->gaps, gap, sweep->names);
}

// Steps are timed on the device, from the end of one's work to the end of the next's: a host that
// runs ahead takes only as long as it needs to enqueue them.
static void end_step(struct sweep *sweep) {
    if (sweep->step > 0)
        distribution_add(&sweep->steps, MAX(0, sweep->busy_until_ns - sweep->step_start_ns));
    sweep->step_start_ns = sweep->busy_until_ns;
}

static void begin_step(struct sweep *sweep, const struct issuing_call *call) {
    bool nothing_earlier = sweep->busy_until_ns == sweep->window.span_start_ns;
    end_step(sweep);
    if (nothing_earlier && call->step == 1)
        sweep->step_start_ns = sweep->host->processes[call->process].first_step_ns;
    sweep->step = call->step;
}

static void take_first_waiting(struct sweep *sweep) {
    const struct joined_operation *first = waiting_at(sweep, 0);
    const struct event *operation = &first->event;
    const struct issuing_call *call = first->call.number ? &first->call : NULL;
    charge_busy_time(sweep, operation->start_ns);
    if (operation->start_ns > sweep->busy_until_ns)
        take_gap(sweep, operation, call);
    if (call && call->step > sweep->step)
        begin_step(sweep, call);
    if (operation->start_ns >= sweep->window.start_ns &&
        operation->start_ns <= sweep->window.end_ns)
        work_statistics_add(sweep->work, operation, call, sweep->busy_until_ns);

    sweep->latest_call = MAX(sweep->latest_call, first->call.number);
    enum tier tier = tier_of(operation);
    sweep->tier_ends_ns[tier] = MAX(sweep->tier_ends_ns[tier], operation->end_ns);
    if (operation->end_ns >= sweep->busy_until_ns) {
        sweep->busy_until_ns = operation->end_ns;
        sweep->ended_with_bulk_copy = is_bulk(tier);
    }
    sweep->first_waiting++;
    sweep->waiting_count--;
}

void sweep_add(struct sweep *sweep, const struct event *operation) {
    *waiting_at(sweep, sweep->waiting_count++) =
        (struct joined_operation){*operation, call_index_join(sweep->host->calls, operation)};
    if (sweep->waiting_count == BATCH_LOOKAHEAD_OPERATIONS)
        take_first_waiting(sweep);
}

void sweep_advance(struct sweep *sweep, int64_t now_ns) {
    while (sweep->waiting_count > 0 &&
           waiting_at(sweep, 0)->event.start_ns < now_ns - LONG_PAUSE_NS)
        take_first_waiting(sweep);
}

struct device_findings sweep_finish(struct sweep *sweep) {
    const struct window *window = &sweep->window;
    sweep_advance(sweep, INT64_MAX);
    charge_busy_time(sweep, window->span_end_ns);
    end_step(sweep);
    gap_statistics_finish(&sweep->gaps);
    gap_statistics_finish(&sweep->window_gaps);
    work_statistics_finish(sweep->work, sweep->timeline->names, sweep->names);

    struct device_findings out = sweep->out;
    out.steps = distribution_finish(&sweep->steps);
    out.span_ns = window->span_end_ns - window->span_start_ns;
    out.startup_ns = window->start_ns - window->span_start_ns;
    out.teardown_ns = window->span_end_ns - window->end_ns;
    g_free(sweep);
    return out;
}
