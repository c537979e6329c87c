// The one kind of thing that a timeline holds, whatever format it came from.
#pragma once

#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

enum event_kind {
    EVENT_OPERATION, // Work on a device; its detail is an enum operation.
    EVENT_CALL,      // A CUDA call; an enum call.
    EVENT_RANGE,     // A thread is known to be doing something; an enum activity.
    EVENT_SAMPLE,    // A thread was seen doing something, about then; an enum activity.
    EVENT_STEP,      // A process begins a step.
    EVENT_OVERHEAD,  // The tracer holds a process up.
    EVENT_LOST,      // Records are missing.
};

enum operation {
    OPERATION_KERNEL,
    OPERATION_COLLECTIVE, // Also a kernel.
    OPERATION_MEMSET,
    OPERATION_DEVICE_COPY,
    OPERATION_PEER_COPY,
    OPERATION_UPLOAD,
    OPERATION_DOWNLOAD,
    OPERATION_OTHER_COPY,
    OPERATION_KINDS,
};

enum call {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_GRAPH_LAUNCH,
    CALL_COPY,
    CALL_MEMSET,
    CALL_SYNC,
    CALL_ALLOCATION,
    CALL_BEGIN_CAPTURE,
    CALL_END_CAPTURE,
};

enum activity {
    ACTIVITY_NONE,
    ACTIVITY_LOADING_INLINE,
    ACTIVITY_IN_LOADER,
    ACTIVITY_COLLECTING_GARBAGE,
    ACTIVITY_CHECKPOINTING,
    ACTIVITY_COMPILING,
    ACTIVITY_ALLOCATING,
    ACTIVITY_SYNCHRONIZING,
    ACTIVITY_COPYING,
    ACTIVITY_RUNNING,
    ACTIVITY_BLOCKED,
    ACTIVITY_TRACING,
    ACTIVITY_UNRECORDED,
};

struct event {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t link; // Joins an operation to its call, within a process. 0 for none.
    uint64_t size_bytes;
    uint32_t name;  // Operations.
    uint32_t place; // An operation's device, or else the thread.
    uint32_t process;
    uint8_t kind;
    uint8_t detail;
};

static inline int event_is_kernel(const struct event *event) {
    return event->kind == EVENT_OPERATION && event->detail <= OPERATION_COLLECTIVE;
}
