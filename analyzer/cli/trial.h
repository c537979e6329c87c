// Records the probe as a job would be recorded, and reads back what came of it.
#pragma once

#include "analysis/findings.h"

struct trial {
    char *nvml, *cuda, *gpu;   // NULL where not found.
    char *failure;             // Why no kernel was launched, or NULL.
    struct findings *findings; // NULL without a trace.
};

// `library` and `cupti` may be NULL.
struct trial trial_run(const char *library, const char *cupti);
void trial_clear(struct trial *trial);
