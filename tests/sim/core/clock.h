// Simulated time is real time: CLOCK_BOOTTIME, in nanoseconds.
#pragma once

#include <stdint.h>

int64_t sim_now_ns(void);
void sim_wait_until(int64_t time_ns);
void sim_spend(int64_t duration_ns);
