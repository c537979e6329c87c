// All that the analysis concludes. Reports render this and nothing else.
#pragma once

#include "distribution.h"
#include "ledger.h"
#include "timeline/timeline.h"

enum {
    GAP_DECADES = 8, // Under 1 us, under 10 us, and so on up to 1 s and over.
    WORST_GAPS = 5,
    TOP_KERNELS = 10,
};

enum confidence {
    CONFIDENCE_LOW,
    CONFIDENCE_MEDIUM,
    CONFIDENCE_HIGH,
};

// Why confidence is not high, the gravest first.
enum doubt {
    DOUBT_TOO_LITTLE,
    DOUBT_NEAR_THRESHOLD,
    DOUBT_NEAR_TIE,
    DOUBT_ONE_STALL,
    DOUBT_MUCH_MISSING,
    DOUBT_MAY_BE_LOADER,
    DOUBT_FEW_CALLS, // The last that makes confidence low.
    DOUBT_UNEXPLAINED,
    DOUBT_INCOMPLETE,
    DOUBT_DEVICES_DIFFER,
    DOUBT_MISSING_RANKS,
    DOUBT_INFERRED,
    DOUBT_HOST_INSTRUMENTED,
    DOUBT_BRIEF,
    DOUBT_MUCH_LEFT_OUT,
    DOUBT_COUNT,
};

struct judgement {
    enum verdict verdict;
    enum confidence confidence;
    enum verdict runner_up; // VERDICT_COUNT unless it is close.
    enum account account;   // The one that names the verdict, or ACCOUNT_COUNT where none does.
    const char *cause;      // NULL where unknown.
    double coverage;        // The share of the run that was recorded.
    bool doubts[DOUBT_COUNT];
};

// Names in the findings are valid UTF-8, and belong to them.
struct gap {
    int64_t offset_ns; // From the device's first operation.
    int64_t length_ns;
    enum account account; // Its largest, or ACCOUNT_COUNT outside the window.
    const char *next_operation;
};

struct gap_findings {
    struct quantiles lengths;
    struct {
        uint64_t count;
        int64_t total_ns;
    } decades[GAP_DECADES];
    struct gap worst[WORST_GAPS]; // Longest first, and zero past the last.
};

struct volume {
    uint64_t count;
    uint64_t size_bytes;
    int64_t total_ns;
};

struct top_kernel {
    const char *name;
    uint64_t count;
    int64_t total_ns;
};

struct device_findings {
    const char *name; // NULL where unknown.
    int index;
    int rank;
    struct judgement judgement;

    // Over the whole trace.
    int64_t span_ns;
    int64_t busy_ns;
    uint64_t kernel_count;
    struct gap_findings gaps;
    struct quantiles steps;
    int64_t startup_ns;
    int64_t teardown_ns;
    int64_t outside_ns;  // Outside the span, while the job was recorded and did no device work.
    int64_t untraced_ns; // Outside the span, where work is known to have gone unrecorded.

    // Over the window, which is the span less start-up and teardown.
    struct ledger ledger;
    struct gap_findings window_gaps;
    uint64_t operation_count;
    uint64_t joined_count; // Operations whose call is known.
    uint64_t launch_count; // Kernel and graph launches.
    struct quantiles kernel_durations;
    struct quantiles launch_latencies; // From a call to its kernel, on an idle device.
    struct quantiles queue_depths;     // Operations still waiting when a call was made.
    struct volume volumes[OPERATION_KINDS];
    struct top_kernel top_kernels[TOP_KERNELS]; // Longest first, and zero past the last.
};

struct findings {
    double fed_share;
    struct judgement judgement;
    struct ledger ledger;
    GArray *devices;     // struct device_findings, for those that did work.
    GPtrArray *warnings; // Sentences.
    GArray *recordings;  // struct recording.
    struct provenance provenance;
    uint64_t launch_count; // Calls seen, whether or not their work was.
    GStringChunk *names;
};

struct findings *findings_new(double fed_share);
void findings_free(struct findings *findings);

static inline struct device_findings *findings_device(const struct findings *findings, size_t i) {
    return &g_array_index(findings->devices, struct device_findings, i);
}
