// Says why a device was idle: the heart of the verdict.
#pragma once

#include "host.h"
#include "ledger.h"

struct idle_gap {
    int64_t start_ns, end_ns;
    uint32_t process;                // Of the operation that ends it,
    const struct issuing_call *call; // and that operation's call, or NULL.
    uint64_t latest_call; // The highest number among the calls whose work came before it.
    bool follows_bulk_copy;
    bool ends_in_bulk_copy;
    bool batch_follows; // The operations just after it upload enough to be one.
};

// Charges every nanosecond of the gap to the ledger, once.
void explain_gap(const struct host *host, const struct idle_gap *gap, struct ledger *ledger);
