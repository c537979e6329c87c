#include "tracer.h"

#include "activity.h"
#include "buffers.h"
#include "callbacks.h"
#include "recorder/notices.h"

// Copies and memsets must accompany kernels: without them, CUPTI leaks in graphs that have any.
static const CUpti_ActivityKind needed_kinds[] = {
    CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};

static uint32_t version;

static bool succeeded(CUptiResult result, const char *step) {
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        notice("device work is not recorded: another profiler or a debugger is using CUPTI");
    } else if (result != CUPTI_SUCCESS) {
        const char *text = "an error";
        cupti.GetResultString(result, &text);
        notice("device work is not recorded: %s returned %s (%d)", step, text, (int)result);
    }
    return result == CUPTI_SUCCESS;
}

void tracer_start(void) {
    if (!buffers_open()) {
        notice("device work is not recorded: cannot reserve memory: %m");
        return;
    }
    // Subscribing comes first: it is the one step that tells us of another tool.
    bool ok = cupti_library_open() && succeeded(callbacks_subscribe(), "cuptiSubscribe") &&
              succeeded(cupti.ActivityRegisterCallbacks(activity_buffer_requested,
                                                        activity_buffer_completed),
                        "cuptiActivityRegisterCallbacks");
    for (size_t i = 0; ok && i < sizeof needed_kinds / sizeof *needed_kinds; i++)
        ok = succeeded(cupti.ActivityEnable(needed_kinds[i]), "cuptiActivityEnable");
    if (ok) {
        cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_OVERHEAD);
        cupti.GetVersion(&version);
    }
}

void tracer_flush(bool last) {
    if (buffers_ever_lent()) // A flush before the first request can deadlock.
        cupti.ActivityFlushAll(last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
}

uint32_t tracer_version(void) {
    return version;
}
