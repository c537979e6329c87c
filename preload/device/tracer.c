#include "tracer.h"

#include "activity.h"
#include "api.h"
#include "buffers.h"
#include "callbacks.h"
#include "gpufed/variables.h"
#include "recorder/calls.h"
#include "recorder/joins.h"
#include "recorder/notices.h"

#include <stdatomic.h>

// Copies and memsets must accompany kernels: without them, CUPTI leaks in graphs that have any.
static const CUpti_ActivityKind needed_kinds[] = {
    CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
enum {
    NEEDED_KINDS = sizeof needed_kinds / sizeof *needed_kinds,
};

static _Atomic enum trace_tracer_state state;
static atomic_uint error, version;
static atomic_bool call_records;
static _Thread_local bool starting;

static bool change_state(enum trace_tracer_state from, enum trace_tracer_state to) {
    return atomic_compare_exchange_strong(&state, &from, to);
}

static bool succeeded(CUptiResult result, const char *step) {
    error = result;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        state = TRACE_TRACER_TAKEN;
        notice("device work is not recorded: another profiler or a debugger is using CUPTI");
    } else if (result != CUPTI_SUCCESS) {
        const char *text = "an error";
        cupti.GetResultString(result, &text);
        notice("device work is not recorded: %s returned %s (%d). CUPTI must be no newer than the "
               "driver and no older than the GPU: " GPUFED_CUPTI " chooses one",
               step, text, (int)result);
    }
    return result == CUPTI_SUCCESS;
}

static void switch_call_record(CUpti_CallbackDomain domain, uint32_t id) {
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        cupti.ActivityEnableDriverApi(id, state == TRACE_TRACER_RUNNING);
    else
        cupti.ActivityEnableRuntimeApi(id, state == TRACE_TRACER_RUNNING);
}

// One by one where CUPTI can: PyTorch makes twenty calls of no interest for each launch.
static void switch_call_records(void) {
    if (cupti.ActivityEnableDriverApi && cupti.ActivityEnableRuntimeApi) {
        api_each(switch_call_record);
        return;
    }
    __typeof__(cuptiActivityEnable) *apply =
        state == TRACE_TRACER_RUNNING ? cupti.ActivityEnable : cupti.ActivityDisable;
    apply(CUPTI_ACTIVITY_KIND_DRIVER);
    apply(CUPTI_ACTIVITY_KIND_RUNTIME);
}

static void take_back_buffers(void) {
    activity_expect_unfinished();
    if (buffers_ever_lent()) // A flush before the first request can deadlock.
        cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

// A kind left on would fill the other tool's buffers, and a buffer left out would be handed to it.
static void release(void) {
    for (size_t i = NEEDED_KINDS; i-- > 0;)
        cupti.ActivityDisable(needed_kinds[i]);
    cupti.ActivityDisable(CUPTI_ACTIVITY_KIND_OVERHEAD);
    if (call_records) {
        switch_call_records();
        cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT);
    }
    calls_mute(false);
    take_back_buffers();
    callbacks_unsubscribe();
}

static void start(void) {
    if (!activity_open()) {
        notice("device work is not recorded: cannot reserve memory: %m");
        return;
    }
    bool ok = cupti_library_open();
    version = cupti.version;
    // Subscribing comes first: it is the one step that tells us of another tool.
    if (!ok || !succeeded(callbacks_subscribe(), "cuptiSubscribe"))
        return;
    ok = succeeded(
        cupti.ActivityRegisterCallbacks(activity_buffer_requested, activity_buffer_completed),
        "cuptiActivityRegisterCallbacks");
    for (size_t i = 0; ok && i < NEEDED_KINDS; i++)
        ok = succeeded(cupti.ActivityEnable(needed_kinds[i]), "cuptiActivityEnable");
    if (ok)
        cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_OVERHEAD);
    if (!ok || !change_state(TRACE_TRACER_MISSING, TRACE_TRACER_RUNNING))
        release();
}

void tracer_start(void) {
    if (state == TRACE_TRACER_TAKEN) {
        notice("device work is not recorded: the job's own profiler is using CUPTI");
        return;
    }
    starting = true;
    start();
    starting = false;
}

void tracer_flush(void) {
    if (state == TRACE_TRACER_RUNNING && buffers_ever_lent())
        cupti.ActivityFlushAll(0);
}

void tracer_tick(void) {
    if (state == TRACE_TRACER_RUNNING && callbacks_saw_work())
        device_clock_calibrate();
    if (joins_are_failing())
        tracer_use_call_records();
    tracer_flush();
}

void tracer_finish(void) {
    tracer_flush(); // First, so that what is wrong in these is not taken for unfinished.
    if (state == TRACE_TRACER_RUNNING)
        take_back_buffers();
}

void tracer_use_call_records(void) {
    if (state != TRACE_TRACER_RUNNING || atomic_exchange(&call_records, true))
        return;
    cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    switch_call_records();
    calls_mute(true);
}

void tracer_step_aside(void) {
    // One of CUPTI's functions may call another, and pass through our hook.
    if (starting || change_state(TRACE_TRACER_MISSING, TRACE_TRACER_TAKEN))
        return;
    tracer_flush();
    if (!change_state(TRACE_TRACER_RUNNING, TRACE_TRACER_TAKEN))
        return;
    release();
    notice("the job started a profiler of its own: later device work is not recorded");
}

void tracer_failed(void) {
    if (!change_state(TRACE_TRACER_RUNNING, TRACE_TRACER_FAILED))
        return;
    calls_mute(false);
    notice("CUPTI failed and shut itself down: later device work is not recorded");
}

struct trace_tracer tracer_status(void) {
    return (struct trace_tracer){state, version, error, call_records};
}
