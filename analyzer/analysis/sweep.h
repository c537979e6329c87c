// Walks one device's operations in order, and fills its findings: the ledger, and the statistics.
#pragma once

#include "findings.h"
#include "host.h"
#include "window.h"

struct sweep;

// All that is passed in must outlast the sweep.
struct sweep *sweep_new(const struct timeline *timeline, struct host *host, struct window window,
                        GStringChunk *names);
void sweep_add(struct sweep *sweep, const struct event *operation);
// No operation will now start before `now_ns`.
void sweep_advance(struct sweep *sweep, int64_t now_ns);
// Also frees the sweep.
struct device_findings sweep_finish(struct sweep *sweep);
