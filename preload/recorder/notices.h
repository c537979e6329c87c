// Things that the user must hear about. Each is one line on stderr, and goes into the trace so
// that the verdict can repeat it.
#pragma once

// Any thread. Only the first few are kept or shown.
__attribute__((format(printf, 1, 2))) void notice(const char *format, ...);

// The writer's thread. Returns NULL when none is waiting.
const char *notices_next(void);
