#include "analyse.h"

#include "sweep.h"

struct analysis {
    struct host *host;
    size_t device_count;
    struct window_survey **surveys; // Both by device, and NULL for one that did no work.
    struct sweep **sweeps;
    struct extent work, lost, everything; // Over all devices.
};

static void survey_event(void *context, const struct event *event, int64_t now_ns) {
    (void)now_ns;
    struct analysis *analysis = context;
    struct extent extent = {event->start_ns, event->end_ns};
    extent_add(&analysis->everything, extent);
    if (event->kind == EVENT_CALL)
        host_add(analysis->host, event);
    if (event->kind == EVENT_LOST)
        extent_add(&analysis->lost, extent);
    if (event->kind != EVENT_OPERATION)
        return;
    window_survey_add(analysis->surveys[event->place], event);
    call_index_join(analysis->host->calls, event);
    extent_add(&analysis->work, extent);
}

static int64_t untraced_ns(const struct analysis *analysis) {
    struct extent run = analysis->work;
    extent_add(&run, analysis->lost);
    extent_add(&run, call_index_orphans(analysis->host->calls));
    return extent_length_ns(run) - extent_length_ns(analysis->work);
}

static void sweep_event(void *context, const struct event *event, int64_t now_ns) {
    struct analysis *analysis = context;
    for (size_t id = 0; id < analysis->device_count; id++)
        if (analysis->sweeps[id])
            sweep_advance(analysis->sweeps[id], now_ns);
    if (event->kind == EVENT_OPERATION)
        sweep_add(analysis->sweeps[event->place], event);
    else
        host_add(analysis->host, event);
}

static void add_device(struct findings *findings, const struct timeline_device *device,
                       struct device_findings result) {
    result.name = device->name ? g_string_chunk_insert_const(findings->names, device->name) : NULL;
    result.index = device->index;
    result.rank = device->rank;
    result.kernel_count = device->kernel_count;
    g_array_append_val(findings->devices, result);
    ledger_add(&findings->ledger, &result.ledger);
}

static void add_provenance(struct findings *findings, const struct timeline *timeline) {
    struct provenance *all = &findings->provenance;
    const struct provenance *one = &timeline->provenance;
    all->simulated |= one->simulated;
    all->incomplete |= one->incomplete;
    all->device_untraced |= one->device_untraced;
    all->host_instrumented |= one->host_instrumented;
    all->world_size = MAX(all->world_size, one->world_size);
    findings->launch_count += timeline->launch_count;
    for (guint i = 0; i < timeline->warnings->len; i++)
        g_ptr_array_add(findings->warnings, g_strdup(timeline->warnings->pdata[i]));
    for (guint i = 0; i < timeline->recordings->len; i++) {
        struct recording copy = g_array_index(timeline->recordings, struct recording, i);
        copy.file_name = g_strdup(copy.file_name);
        g_array_append_val(findings->recordings, copy);
    }
}

bool analyse_timeline(struct findings *findings, struct timeline *timeline, GError **error) {
    uint32_t count = timeline->devices->len;
    g_autofree struct window_survey **surveys = g_new0(struct window_survey *, count);
    g_autofree struct sweep **sweeps = g_new0(struct sweep *, count);
    struct analysis analysis = {host_new(timeline->process_count, timeline->thread_count),
                                count,
                                surveys,
                                sweeps,
                                EXTENT_EMPTY,
                                EXTENT_EMPTY,
                                EXTENT_EMPTY};

    for (uint32_t id = 0; id < count; id++)
        if (timeline_device(timeline, id)->operation_count > 0)
            surveys[id] = window_survey_new(timeline_device(timeline, id)->kernel_count);
    bool ok = store_replay(timeline->store, survey_event, &analysis, error);
    host_rewind(analysis.host);

    for (uint32_t id = 0; id < count; id++)
        if (surveys[id])
            sweeps[id] = sweep_new(timeline, analysis.host, window_survey_finish(surveys[id]),
                                   findings->names);
    ok = ok && store_replay(timeline->store, sweep_event, &analysis, error);

    for (uint32_t id = 0; id < count; id++) {
        if (!sweeps[id])
            continue;
        struct device_findings result = sweep_finish(sweeps[id]);
        result.untraced_ns = untraced_ns(&analysis);
        if (timeline->recordings->len > 0) // Another profiler's edges are its own, not the job's.
            result.outside_ns =
                extent_length_ns(analysis.everything) - result.span_ns - result.untraced_ns;
        add_device(findings, timeline_device(timeline, id), result);
    }
    add_provenance(findings, timeline);
    host_free(analysis.host);
    return ok;
}
