// Every line that the analysis draws, with its reason. docs/method.md explains them to users.
#pragma once

#include "timeline/event.h"

// Below this share of compute, a faster card loses too much of its gain to be called fed.
#define DEFAULT_FED_SHARE 0.80

// Dispatching one operation takes tens of microseconds, and rarely hundreds. A host that is later
// than this was doing something else, and work that waits longer than this was not merely queued.
#define LONG_PAUSE_NS NS_PER_MS

// A smaller copy costs its round trip, not its bytes.
#define BULK_COPY_BYTES (64 << 10)
// What that takes on the slowest link, for copies whose size was not recorded.
#define BULK_COPY_NS (50 * NS_PER_US)
// A batch of token ids can be this small. Scalars and index lists are mostly smaller.
#define BATCH_BYTES 1024
// Labels, masks and some small kernels may precede the data in the burst that ends a pause.
#define BATCH_LOOKAHEAD_OPERATIONS 32
// Just before a batch, a pause this long is already its preparation rather than dispatch.
#define BATCH_PAUSE_NS (200 * NS_PER_US)

// A stall does not recur if it is this many times longer than any in the steady run,
#define UNIQUE_STALL_RATIO 2
// and has fewer than this many of its like beside it,
#define RECURRING_STALLS 10
// and it can be start-up or teardown only within these shares of the kernels.
#define LEAD_KERNEL_SHARE 0.10
#define TAIL_KERNEL_SHARE 0.02
// The first step is over once the kernels that make up this share of launches have all run,
#define MAIN_KERNEL_SHARE 0.99
// which shows nothing unless there are several steps' worth after it.
#define FIRST_STEP_KERNEL_SHARE 0.25
// Either way, a stretch is left out only if kernels ran in it at under this share of the rate.
#define SLOW_STRETCH_RATE 0.5

// Less than this is no evidence at all.
#define MIN_WINDOW_NS NS_PER_MS
#define MIN_OPERATIONS 10
// Less than this is a glimpse of a job, which stalls that come once in a while can miss.
#define BRIEF_WINDOW_NS (500 * NS_PER_MS)

// Repeated runs of a job differ by a few points.
#define NEAR_THRESHOLD_SHARE 0.03
// A second loss this close to the largest is a tie.
#define NEAR_TIE_RATIO 0.8
// This much time without an explanation weakens the explanation of the rest.
#define MUCH_UNEXPLAINED_SHARE 0.10
// Short gaps without a call are taken for launch overhead, which is safe only for a minority.
#define MIN_JOINED_SHARE 0.5
// The edges of a sound recording cost a little of its coverage and of its joins, and no more.
#define HEALTHY_SHARE 0.9
// With less of the run than this, the verdict speaks for the smaller part of it.
#define MIN_COVERAGE 0.5
// Lost operations may be the long ones, or all of one kind.
#define MUCH_LOST_SHARE 0.10
