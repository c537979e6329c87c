// Converts CUPTI's times, which follow the wall clock, to the trace's clock.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Any thread, once records flow: CUDA 13's clock is wrong before that.
// Returns true if the wall clock has been stepped since the last time.
bool device_clock_calibrate(void);
int64_t device_clock_convert(uint64_t cupti_ns);
