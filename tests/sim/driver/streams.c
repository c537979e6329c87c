// Streams and events.
#include "core/clock.h"
#include "core/model.h"
#include "driver.h"

#include <stdlib.h>

static struct CUstream_st legacy = {.queue = &sim_legacy_queue};
static _Thread_local struct CUstream_st own;

static void open_stream(CUstream stream, bool blocking) {
    stream->queue = &stream->own_queue;
    sim_queue_open(stream->queue, blocking);
}

CUstream stream_resolve(CUstream handle, bool per_thread) {
    if (handle == CU_STREAM_LEGACY || (!handle && !per_thread))
        return &legacy;
    if (handle && handle != CU_STREAM_PER_THREAD)
        return handle;
    if (!own.queue)
        open_stream(&own, true);
    return &own;
}

int64_t stream_submit(CUstream stream, const struct sim_operation *operation) {
    sim_spend(MODEL_CALL_NS);
    if (!stream->capture)
        return sim_submit(stream->queue, *operation);
    graph_add_node(stream->capture, operation);
    return 0;
}

CUresult stream_synchronize(CUstream stream) {
    if (stream->capture)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    sim_wait_until(sim_queue_done_ns(stream->queue));
    return CUDA_SUCCESS;
}

CUresult stream_wait_event(CUstream stream, CUevent event) {
    if (event->capture)
        graph_join_capture(event->capture, stream);
    else
        sim_queue_hold(stream->queue, event->time_ns);
    return CUDA_SUCCESS;
}

CUresult event_record(CUevent event, CUstream stream) {
    int64_t done_ns = sim_queue_done_ns(stream->queue), now_ns = sim_now_ns();
    event->capture = stream->capture;
    event->time_ns = done_ns > now_ns ? done_ns : now_ns;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
    *stream = calloc(1, sizeof **stream);
    if (!*stream)
        return CUDA_ERROR_OUT_OF_MEMORY;
    open_stream(*stream, !(flags & CU_STREAM_NON_BLOCKING));
    (*stream)->priority = priority;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy(CUstream stream) {
    free(stream);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    *event = calloc(1, sizeof **event);
    return *event ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuEventDestroy(CUevent event) {
    free(event);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
    return event->time_ns <= sim_now_ns() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
    return TRACED((sim_wait_until(event->time_ns), CUDA_SUCCESS), cuEventSynchronize, event);
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end) {
    if (!start->time_ns || !end->time_ns)
        return CUDA_ERROR_INVALID_HANDLE;
    if (cuEventQuery(start) != CUDA_SUCCESS || cuEventQuery(end) != CUDA_SUCCESS)
        return CUDA_ERROR_NOT_READY;
    *milliseconds = (float)((double)(end->time_ns - start->time_ns) / 1e6);
    return CUDA_SUCCESS;
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    return cuEventElapsedTime_v2(milliseconds, start, end);
}
