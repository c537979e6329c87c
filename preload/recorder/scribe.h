// Writes to the trace all that the other threads have gathered. One thread at a time.
#pragma once

#include <stdbool.h>

bool scribe_open(void);

// Call every few milliseconds. Returns false once the trace cannot be written.
bool scribe_tick(void);
// Writes what is left. `complete` says that the device's records all arrived first.
void scribe_close(bool complete);
