// CUPTI's clock: the wall clock, or the one that its client registers.
#pragma once

#include <stdint.h>

uint64_t timestamp_of(int64_t simulated_ns);
// Matches a client's clock to ours, before a buffer's records are written.
void timestamps_refresh(void);
// Sets the wall clock now, by the amount that the switch gives.
void timestamps_step(void);
