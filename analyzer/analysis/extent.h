// The smallest stretch of time that holds all that was added to it.
#pragma once

#include <glib.h>
#include <stdint.h>

struct extent {
    int64_t start_ns, end_ns;
};

#define EXTENT_EMPTY ((struct extent){INT64_MAX, INT64_MIN})

static inline void extent_add(struct extent *extent, struct extent more) {
    extent->start_ns = MIN(extent->start_ns, more.start_ns);
    extent->end_ns = MAX(extent->end_ns, more.end_ns);
}

static inline int64_t extent_length_ns(struct extent extent) {
    return extent.end_ns > extent.start_ns ? extent.end_ns - extent.start_ns : 0;
}
