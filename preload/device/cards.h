// The names and identities of the GPUs that the process can see.
#pragma once

#include "gpufed/trace.h"

// Finds the driver's functions, on the thread that starts the recording. Calls none of them.
void cards_open(void);
// Asks the driver, until it has finished initialising and answers. One thread.
void cards_discover(void);
// Any thread. Returns NULL past the last one known.
const struct trace_device *cards_get(unsigned index);
