// Snapshots of running threads. A timer on a thread's own CPU clock fires only while the thread
// runs, so no blocking call is ever interrupted. The signal is SIGURG, which is ignored by default:
// one that outlives our handler does nothing. For the writer's thread.
#pragma once

#include "gpufed/trace.h"
#include "snapshot.h"

#include <time.h>

// Installs the handler, unless the job has its own use for the signal.
bool interrupts_open(void);
// False once the job has replaced the handler. All timers must then be stopped.
bool interrupts_still_ours(void);

bool interrupts_start(uint32_t tid, int64_t period_ns, timer_t *timer);

// Hands over each snapshot taken since the last time.
void interrupts_collect(void (*take)(void *context, const struct trace_sample *sample,
                                     const struct snapshot *snapshot),
                        void *context);
