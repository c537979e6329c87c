#include "host.h"

struct host *host_new(uint32_t process_count, uint32_t thread_count) {
    struct host *host = g_new(struct host, 1);
    *host = (struct host){.calls = call_index_new(),
                          .threads = g_new0(struct host_thread, thread_count),
                          .processes = g_new0(struct host_process, process_count),
                          .thread_count = thread_count,
                          .process_count = process_count};
    return host;
}

static void forget_activity(struct host *host) {
    for (uint32_t i = 0; i < host->thread_count; i++) {
        spans_clear(&host->threads[i].known);
        spans_clear(&host->threads[i].sampled);
    }
    for (uint32_t i = 0; i < host->process_count; i++) {
        spans_clear(&host->processes[i].overhead);
        host->processes[i] = (struct host_process){0};
    }
    spans_clear(&host->lost);
}

void host_rewind(struct host *host) {
    forget_activity(host);
    call_index_rewind(host->calls);
}

void host_free(struct host *host) {
    forget_activity(host);
    call_index_free(host->calls);
    g_free(host->threads);
    g_free(host->processes);
    g_free(host);
}

static struct span span_of(const struct event *event, enum activity activity) {
    return (struct span){event->start_ns, event->end_ns, activity};
}

static void add_call(struct host *host, struct host_process *process, const struct event *event) {
    enum call kind = event->detail;
    bool launches = kind == CALL_LAUNCH || kind == CALL_GRAPH_LAUNCH;
    // Any call may be the one: a profiler that does not know a new call gives it no name.
    if (event->link)
        call_index_add(host->calls, (struct issuing_call){
                                        .start_ns = event->start_ns,
                                        .end_ns = event->end_ns,
                                        .pause_ns = event->start_ns - process->last_busy_ns,
                                        .link = event->link,
                                        .process = event->process,
                                        .thread = event->place,
                                        .step = process->step,
                                        .kind = kind,
                                        .expects_work = launches && !process->capture_depth,
                                    });
    if (launches || kind == CALL_COPY || kind == CALL_MEMSET || kind == CALL_SYNC)
        process->last_busy_ns = MAX(process->last_busy_ns, event->end_ns);

    struct spans *known = &host->threads[event->place].known;
    if (kind == CALL_COPY)
        spans_add(known, span_of(event, ACTIVITY_COPYING));
    else if (kind == CALL_SYNC)
        spans_add(known, span_of(event, ACTIVITY_SYNCHRONIZING));
    else if (kind == CALL_ALLOCATION)
        spans_add(known, span_of(event, ACTIVITY_ALLOCATING));
    else if (kind == CALL_BEGIN_CAPTURE)
        process->capture_depth++;
    else if (kind == CALL_END_CAPTURE && process->capture_depth > 0)
        process->capture_depth--;
}

void host_add(struct host *host, const struct event *event) {
    struct host_process *process = &host->processes[event->process];
    switch (event->kind) {
    case EVENT_CALL:
        add_call(host, process, event);
        break;
    case EVENT_RANGE:
        spans_add(&host->threads[event->place].known, span_of(event, event->detail));
        break;
    case EVENT_SAMPLE:
        spans_add(&host->threads[event->place].sampled, span_of(event, event->detail));
        break;
    case EVENT_STEP:
        if (process->step++ == 0)
            process->first_step_ns = event->start_ns;
        break;
    case EVENT_OVERHEAD:
        spans_add(&process->overhead, span_of(event, ACTIVITY_TRACING));
        break;
    default:
        spans_add(&host->lost, span_of(event, ACTIVITY_UNRECORDED));
        break;
    }
}
