// Exact times from decimal text. A double cannot hold nanoseconds since 1970.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Reads microseconds, to the nearest nanosecond. False for text that is no number, and for a
// number so large that sums of times could overflow.
bool decimal_microseconds(const char *text, int64_t *ns);
