// What a trace holds, for its writer and its reader. docs/trace-format.md has the encoding.
// Times are nanoseconds of CLOCK_BOOTTIME.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TRACE_FORMAT_VERSION = 1,
    TRACE_MAX_STRINGS = 1 << 16, // Name and shape ids lie in 1 .. TRACE_MAX_STRINGS - 1.
    TRACE_MAX_LINKS = 3,
    TRACE_MAX_FRAMES = 128,
};

struct trace_header {
    const char *host;
    const char *boot_id; // Traces that share it share a clock.
    const char *command;
    int32_t pid;
    int32_t rank;       // -1 where unknown.
    int32_t world_size; // 0 where unknown.
    int64_t start_ns;
};

struct trace_device {
    uint32_t index;
    const char *name;
    const char *uuid;
};

enum trace_tracer_state {
    TRACE_TRACER_MISSING, // Not found, too old, or it refused to start.
    TRACE_TRACER_RUNNING,
    TRACE_TRACER_TAKEN,  // Another tool has it.
    TRACE_TRACER_FAILED, // It ran, and then shut itself down.
    TRACE_TRACER_STATE_END,
};

// Of the device tracer, which is CUPTI.
struct trace_tracer {
    enum trace_tracer_state state;
    uint32_t version;  // 0 where unknown.
    uint32_t error;    // Its own code for why it did not start, or 0.
    bool call_records; // Calls come from its records, as its callbacks could not be joined.
};

// Running totals: the last one in a file holds.
struct trace_health {
    struct trace_tracer tracer;
    uint64_t operations;
    uint64_t joined_operations; // Those whose call was recorded too.
    uint64_t lost_calls;
    uint64_t lost_operations;
    uint64_t unfinished_operations; // Still queued or running when tracing ended.
    bool finished;                  // The process exited in order, and all it had was written.
};

enum trace_category {
    TRACE_CALL = 1, // On a thread's track.
    TRACE_KERNEL,   // This and the next two on a stream's track.
    TRACE_COPY,
    TRACE_MEMSET,
    TRACE_OVERHEAD, // The tracer at work.
    TRACE_LOST,     // Records from this interval are missing.
    TRACE_CATEGORY_END,
};

static inline bool trace_is_operation(enum trace_category category) {
    return category >= TRACE_KERNEL && category <= TRACE_MEMSET;
}

struct trace_slice {
    enum trace_category category;
    int64_t start_ns;
    int64_t end_ns;
    uint32_t tid;    // Calls.
    uint32_t device; // Device work.
    uint32_t stream;
    uint32_t name_id;
    uint32_t shape_id; // Kernels; 0 for none.
    uint64_t size_bytes;
    // A call and the device work that it issued share a link.
    uint32_t links[TRACE_MAX_LINKS];
    uint8_t link_count;
    bool link_shared; // Other device work has the same link, as a graph's nodes do.
};

struct trace_sample {
    int64_t time_ns;
    int64_t period_ns; // How much of the thread's time the sample stands for.
    uint32_t tid;
    bool running;
};
