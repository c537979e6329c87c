#include "decoder.h"

// Times beyond this are damage, and sums of two of them still fit.
#define MAX_TIME_NS (UINT64_C(1) << 61)

struct sequence {
    struct trace_slice slice; // The track's identity, and the slice that is open on it.
    int64_t clock_ns;
    bool open;
};

// Tables are keyed by id. A file holds one process, so the low half of a uuid tells its tracks
// apart.
struct decoder {
    const struct trace_visitor *visitor;
    GHashTable *tracks;    // A trace_slice with the track's identity filled in.
    GHashTable *sequences; // struct sequence.
    GHashTable *names, *shapes, *functions;
    GHashTable *frames; // The id of a function.
    GHashTable *stacks; // A GPtrArray of text from `functions`, innermost first.
};

static gpointer key(uint64_t id) {
    return GUINT_TO_POINTER((guint)id);
}

static GHashTable *new_table(GDestroyNotify free_value) {
    return g_hash_table_new_full(NULL, NULL, NULL, free_value);
}

struct decoder *decoder_new(const struct trace_visitor *visitor) {
    struct decoder *decoder = g_new(struct decoder, 1);
    *decoder = (struct decoder){.visitor = visitor,
                                .tracks = new_table(g_free),
                                .sequences = new_table(g_free),
                                .names = new_table(g_free),
                                .shapes = new_table(g_free),
                                .functions = new_table(g_free),
                                .frames = new_table(NULL),
                                .stacks = new_table((GDestroyNotify)g_ptr_array_unref)};
    return decoder;
}

void decoder_free(struct decoder *decoder) {
    GHashTable *tables[] = {decoder->tracks,    decoder->sequences, decoder->names, decoder->shapes,
                            decoder->functions, decoder->frames,    decoder->stacks};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(decoder);
}

static void take_track(struct decoder *decoder, const Pb__TrackDescriptor *from) {
    struct trace_slice *track = g_new0(struct trace_slice, 1);
    if (from->thread)
        track->tid = (uint32_t)from->thread->tid;
    if (from->stream) {
        track->device = from->stream->device;
        track->stream = from->stream->id;
    }
    g_hash_table_insert(decoder->tracks, key(from->uuid), track);
}

static const char *start_sequence(struct decoder *decoder, const Pb__Packet *packet) {
    if (!packet->defaults) { // The sequence of stack samples.
        g_hash_table_remove_all(decoder->stacks);
        g_hash_table_remove_all(decoder->frames);
        g_hash_table_remove_all(decoder->functions);
        return NULL;
    }
    const Pb__ClockSnapshot *snapshot = packet->clock_snapshot;
    const Pb__TrackEventDefaults *defaults = packet->defaults->track_event;
    const struct trace_slice *track =
        defaults ? g_hash_table_lookup(decoder->tracks, key(defaults->track_uuid)) : NULL;
    if (!track || !snapshot || !snapshot->n_clocks || snapshot->clocks[0]->timestamp > MAX_TIME_NS)
        return "a sequence lacks its track or its clock";
    struct sequence *sequence = g_new0(struct sequence, 1);
    sequence->slice = *track;
    sequence->clock_ns = (int64_t)snapshot->clocks[0]->timestamp;
    g_hash_table_insert(decoder->sequences, key(packet->sequence_id), sequence);
    return NULL;
}

// The first text for an id stays, as stacks point into it.
static void take_strings(GHashTable *table, Pb__InternedString **strings, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!g_hash_table_contains(table, key(strings[i]->iid)))
            g_hash_table_insert(table, key(strings[i]->iid), g_strdup(strings[i]->text));
}

static const char *take_stack(struct decoder *decoder, const Pb__Callstack *from) {
    GPtrArray *stack = g_ptr_array_new();
    g_hash_table_insert(decoder->stacks, key(from->iid), stack);
    for (size_t i = from->n_frame_iids; i-- > 0;) {
        gpointer function = g_hash_table_lookup(decoder->frames, key(from->frame_iids[i]));
        char *text = g_hash_table_lookup(decoder->functions, function);
        if (!text)
            return "a stack has an unknown frame";
        g_ptr_array_add(stack, text);
    }
    return NULL;
}

static const char *take_interned(struct decoder *decoder, const Pb__InternedData *data) {
    take_strings(decoder->names, data->event_names, data->n_event_names);
    take_strings(decoder->shapes, data->annotation_strings, data->n_annotation_strings);
    take_strings(decoder->functions, data->function_names, data->n_function_names);
    for (size_t i = 0; i < data->n_frames; i++)
        g_hash_table_insert(decoder->frames, key(data->frames[i]->iid),
                            key(data->frames[i]->function_name_iid));
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < data->n_callstacks; i++)
        fault = take_stack(decoder, data->callstacks[i]);
    return fault;
}

static const char *begin_slice(struct sequence *sequence, const Pb__TrackEvent *event) {
    if (event->category_iid < TRACE_CALL || event->category_iid >= TRACE_CATEGORY_END ||
        event->name_iid >= TRACE_MAX_STRINGS)
        return "a slice has an unknown category or name";
    struct trace_slice *slice = &sequence->slice;
    slice->category = (enum trace_category)event->category_iid;
    slice->start_ns = sequence->clock_ns;
    slice->name_id = (uint32_t)event->name_iid;
    slice->shape_id = event->annotation ? (uint32_t)event->annotation->string_iid : 0;
    slice->size_bytes = event->annotation ? event->annotation->uint_value : 0;
    slice->link_count = (uint8_t)MIN(event->n_flow_ids, TRACE_MAX_LINKS);
    for (size_t i = 0; i < slice->link_count; i++)
        slice->links[i] = (uint32_t)event->flow_ids[i];
    slice->link_shared = slice->link_count && slice->category != TRACE_CALL;
    if (event->has_terminating_flow_id) {
        slice->links[0] = (uint32_t)event->terminating_flow_id;
        slice->link_count = 1;
    }
    sequence->open = true;
    return NULL;
}

static const char *take_event(struct decoder *decoder, const Pb__Packet *packet) {
    struct sequence *sequence = g_hash_table_lookup(decoder->sequences, key(packet->sequence_id));
    if (!sequence)
        return "an event belongs to no track";
    if (packet->timestamp > MAX_TIME_NS - (uint64_t)sequence->clock_ns)
        return "a time is out of range";
    sequence->clock_ns += (int64_t)packet->timestamp;
    if (packet->track_event->type != (sequence->open ? WIRE_SLICE_END : WIRE_SLICE_BEGIN))
        return "a slice's begin and end do not pair";
    if (!sequence->open)
        return begin_slice(sequence, packet->track_event);

    struct trace_slice *slice = &sequence->slice;
    sequence->open = false;
    slice->end_ns = sequence->clock_ns;
    const char *name = g_hash_table_lookup(decoder->names, key(slice->name_id));
    if (!name)
        return "a slice has no name";
    if (decoder->visitor->slice)
        decoder->visitor->slice(decoder->visitor->context, slice, name,
                                g_hash_table_lookup(decoder->shapes, key(slice->shape_id)));
    return NULL;
}

static const char *take_sample(struct decoder *decoder, const Pb__Packet *packet) {
    const GPtrArray *stack =
        g_hash_table_lookup(decoder->stacks, key(packet->perf_sample->callstack_iid));
    const Pb__SampleState *state = packet->note ? packet->note->sample : NULL;
    if (!stack || !state || packet->timestamp > MAX_TIME_NS || state->period_ns > MAX_TIME_NS)
        return "a sample lacks its stack, state or time";
    struct trace_sample sample = {.time_ns = (int64_t)packet->timestamp,
                                  .period_ns = (int64_t)state->period_ns,
                                  .tid = packet->perf_sample->tid,
                                  .running = state->running};
    if (decoder->visitor->sample)
        decoder->visitor->sample(decoder->visitor->context, &sample,
                                 (const char *const *)stack->pdata, stack->len);
    return NULL;
}

static void take_health(const struct trace_visitor *visitor, const Pb__Health *from) {
    struct trace_health health = {
        .tracer = {.state = MIN(from->tracer_state, TRACE_TRACER_STATE_END - 1),
                   .version = from->tracer_version,
                   .error = from->tracer_error,
                   .call_records = from->call_records},
        .operations = from->operations,
        .joined_operations = from->joined_operations,
        .lost_calls = from->lost_calls,
        .lost_operations = from->lost_operations,
        .unfinished_operations = from->unfinished_operations,
        .finished = from->finished};
    visitor->health(visitor->context, &health);
}

static void take_note(const struct trace_visitor *visitor, const Pb__Note *note) {
    const Pb__Device *device = note->device;
    if (device && visitor->device)
        visitor->device(visitor->context,
                        &(struct trace_device){device->index, device->name, device->uuid});
    if (note->health && visitor->health)
        take_health(visitor, note->health);
    if (note->notice && visitor->notice)
        visitor->notice(visitor->context, note->notice);
}

const char *decoder_take(struct decoder *decoder, const Pb__Packet *packet) {
    const char *fault = NULL;
    if (packet->track_descriptor)
        take_track(decoder, packet->track_descriptor);
    if (packet->sequence_flags & WIRE_STATE_CLEARED)
        fault = start_sequence(decoder, packet);
    if (!fault && packet->interned_data)
        fault = take_interned(decoder, packet->interned_data);
    if (!fault && packet->track_event)
        fault = take_event(decoder, packet);
    if (!fault && packet->perf_sample)
        fault = take_sample(decoder, packet);
    if (!fault && packet->note)
        take_note(decoder->visitor, packet->note);
    return fault;
}
