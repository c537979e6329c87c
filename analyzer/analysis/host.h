// The recent past of the host, kept while a timeline is replayed.
#pragma once

#include "call_index.h"
#include "spans.h"

struct host_thread {
    struct spans known;   // From calls and ranges.
    struct spans sampled; // Weaker: each stands for the time around one instant.
};

struct host_process {
    struct spans overhead;
    int64_t last_busy_ns;  // The end of its last call that issued or awaited device work.
    int64_t first_step_ns; // 0 before that.
    uint32_t step;
    int capture_depth;
};

struct host {
    struct call_index *calls;
    struct spans lost;
    struct host_thread *threads;
    struct host_process *processes;
    uint32_t thread_count, process_count;
};

struct host *host_new(uint32_t process_count, uint32_t thread_count);
void host_free(struct host *host);

// Forgets all but which calls found their work, for a second replay.
void host_rewind(struct host *host);

// Takes every event that is no operation, in order.
void host_add(struct host *host, const struct event *event);
