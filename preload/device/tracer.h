// CUPTI's life in the process. It is never finalised, which has crashed jobs, and its records are
// switched off only for another tool. Nothing here may be called from a buffer callback, a signal
// handler or a forked child.
#pragma once

#include "gpufed/trace.h"

// On failure it posts a notice, and the hooks go on recording calls.
void tracer_start(void);

// Has CUPTI deliver the buffers whose work is complete.
void tracer_flush(void);
// The same, with upkeep. A few times a second, from one thread.
void tracer_tick(void);
// Has it deliver everything.
void tracer_finish(void);

// Takes calls from CUPTI's records from now on, which costs more than callbacks do.
void tracer_use_call_records(void);
// Leaves CUPTI as it was found, for good, because the job is about to use it. May come first.
void tracer_step_aside(void);
// For when CUPTI has shut itself down.
void tracer_failed(void);

struct trace_tracer tracer_status(void);
