#include "analyse.h"

#include "sweep.h"

struct analysis {
    struct host *host;
    size_t device_count;
    struct window_survey **surveys; // Both by device, and NULL for one that did no work.
    struct sweep **sweeps;
    uint32_t *last_devices; // By process: a device's id, plus one.
};

static void survey_event(void *context, const struct event *event, int64_t now_ns) {
    (void)now_ns;
    struct analysis *analysis = context;
    if (event->kind != EVENT_OPERATION)
        return;
    window_survey_add(analysis->surveys[event->place], event);
    uint32_t *last = &analysis->last_devices[event->process];
    if (*last && *last != event->place + 1)
        analysis->host->processes[event->process].several_devices = true;
    *last = event->place + 1;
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
}

bool analyse_timeline(struct findings *findings, struct timeline *timeline, GError **error) {
    uint32_t count = timeline->devices->len;
    g_autofree struct window_survey **surveys = g_new0(struct window_survey *, count);
    g_autofree struct sweep **sweeps = g_new0(struct sweep *, count);
    g_autofree uint32_t *last_devices = g_new0(uint32_t, timeline->process_count);
    struct analysis analysis = {host_new(timeline->process_count, timeline->thread_count), count,
                                surveys, sweeps, last_devices};

    for (uint32_t id = 0; id < count; id++)
        if (timeline_device(timeline, id)->operation_count > 0)
            surveys[id] = window_survey_new(timeline_device(timeline, id)->kernel_count);
    bool ok = store_replay(timeline->store, survey_event, &analysis, error);

    for (uint32_t id = 0; id < count; id++)
        if (surveys[id])
            sweeps[id] = sweep_new(timeline, analysis.host, window_survey_finish(surveys[id]),
                                   findings->names);
    ok = ok && store_replay(timeline->store, sweep_event, &analysis, error);

    for (uint32_t id = 0; id < count; id++)
        if (sweeps[id])
            add_device(findings, timeline_device(timeline, id), sweep_finish(sweeps[id]));
    add_provenance(findings, timeline);
    host_free(analysis.host);
    return ok;
}
