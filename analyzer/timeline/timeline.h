// What happened, on one clock, in the processes that ran together. Importers fill it, and analyses
// read it without learning which format it came from.
#pragma once

#include "store.h"

enum {
    RANK_UNKNOWN = -1,
};

struct timeline_device {
    char *name; // NULL where unknown.
    int index;  // As its process numbers it.
    int rank;
    uint64_t kernel_count;
    uint64_t operation_count;
};

// What the recording says of itself.
struct provenance {
    bool simulated;
    bool incomplete;        // Cut short, or records were lost.
    bool device_untraced;   // The tracer could not see the device.
    bool host_instrumented; // A profiler hooked every operator, which slows dispatch.
    int world_size;         // 0 where unknown.
};

// One process's recording, by its own account. Only gpufed's traces have one.
struct recording {
    char *file_name;
    const char *tracer; // "running", "missing", "taken" or "failed"; NULL where unknown.
    uint32_t tracer_version, tracer_error; // 0 for none.
    bool call_records;
    bool finished;
    uint64_t operations, joined_operations;
    uint64_t lost_calls, lost_operations, unfinished_operations;
};

struct timeline {
    struct store *store;
    GArray *devices;     // struct timeline_device.
    GPtrArray *names;    // Valid UTF-8.
    GPtrArray *warnings; // Sentences.
    GArray *recordings;  // struct recording.
    struct provenance provenance;
    uint32_t process_count;
    uint32_t thread_count;
    uint64_t launch_count;
    int64_t end_ns;

    GHashTable *name_ids, *thread_ids, *device_ids;
};

// An array that frees the names in it.
GArray *recordings_new(void);

struct timeline *timeline_new(size_t chunk_events);
void timeline_free(struct timeline *timeline);

// Each gives the same small number whenever it is given the same key.
uint32_t timeline_name_id(struct timeline *timeline, const char *name);
uint32_t timeline_thread_id(struct timeline *timeline, uint32_t process, uint64_t tid);
uint32_t timeline_device_id(struct timeline *timeline, const char *key, int index);

// The result lasts until a device is added.
struct timeline_device *timeline_device(const struct timeline *timeline, uint32_t id);
void timeline_name_device(struct timeline *timeline, uint32_t id, const char *name);

bool timeline_has_work(const struct timeline *timeline);

void timeline_add(struct timeline *timeline, const struct event *event);
G_GNUC_PRINTF(2, 3) void timeline_warn(struct timeline *timeline, const char *format, ...);
