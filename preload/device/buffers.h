// The fixed pool that CUPTI fills with records. Any thread; nothing waits or allocates.
#pragma once

#include "device_clock.h"

#include <stddef.h>

struct loan {
    int64_t lent_ns;
    struct clock_fix fix; // The latest at that time.
};

bool buffers_open(void);

// With `may_decline` it returns NULL once the pool is out, and otherwise draws on a large reserve.
uint8_t *buffers_lend(struct loan loan, bool may_decline, size_t *size_bytes);
// NULL for another tool's buffer.
const struct loan *buffers_loan(const uint8_t *buffer);
void buffers_return(uint8_t *buffer);

bool buffers_ever_lent(void);
