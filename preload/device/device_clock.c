#include "device_clock.h"

#include "cupti_library.h"
#include "recorder/clock.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    ATTEMPTS = 5,      // The tightest is used, as the thread may be preempted inside any one.
    NOISE_NS = 1000,   // Following a smaller change would only jitter the gaps.
    STEP_NS = 1000000, // More than slewing can do between two calibrations.
};

static _Atomic int64_t offset_ns;
static atomic_bool calibrated;

bool device_clock_calibrate(void) {
    int64_t measured_ns = 0, error_ns = INT64_MAX;
    for (int i = 0; i < ATTEMPTS; i++) {
        uint64_t theirs_ns;
        int64_t before_ns = clock_now_ns();
        if (cupti.GetTimestamp(&theirs_ns) != CUPTI_SUCCESS)
            return false;
        int64_t half_ns = (clock_now_ns() - before_ns) / 2;
        if (half_ns < error_ns) {
            error_ns = half_ns;
            measured_ns = before_ns + half_ns - (int64_t)theirs_ns;
        }
    }
    int64_t change_ns = llabs(measured_ns - offset_ns) - error_ns;
    bool stepped = calibrated && change_ns > STEP_NS;
    if (!calibrated || change_ns > NOISE_NS)
        offset_ns = measured_ns;
    calibrated = true;
    return stepped;
}

int64_t device_clock_convert(uint64_t cupti_ns) {
    return (int64_t)cupti_ns + offset_ns;
}
