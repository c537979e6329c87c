// Starts and flushes CUPTI. It is never stopped: finalising it and disabling kernel records have
// both crashed or hung jobs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// On failure it posts a notice, and the hooks go on recording calls.
void tracer_start(void);

// Has CUPTI deliver the buffers whose work is complete; at `last`, all of them.
// Not from a buffer callback, a signal handler or a forked child.
void tracer_flush(bool last);

// CUPTI's version, or 0 where device work is not being traced.
uint32_t tracer_version(void);
