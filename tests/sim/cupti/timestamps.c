#include "timestamps.h"

#include "core/clock.h"
#include "settings.h"

#include <cupti.h>
#include <time.h>

static int64_t loaded_ns, wall_offset_ns;
static _Atomic int64_t stepped_ns = INT64_MAX;

// Its times are interpolated between two readings.
static struct {
    _Atomic CUpti_TimestampCallbackFunc read;
    int64_t first_ns;
    uint64_t first;
    _Atomic double ticks_per_ns;
} client;

__attribute__((constructor)) static void measure_wall_offset(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    loaded_ns = sim_now_ns();
    wall_offset_ns = now.tv_sec * 1000000000 + now.tv_nsec - loaded_ns;
}

uint64_t timestamp_of(int64_t simulated_ns) {
    if (client.read)
        return client.first +
               (uint64_t)(int64_t)((double)(simulated_ns - client.first_ns) * client.ticks_per_ns);
    int64_t drift_ns = (simulated_ns - loaded_ns) * sim_switches[SWITCH_DRIFT] / 1000000;
    int64_t step_ns = simulated_ns >= stepped_ns ? sim_switches[SWITCH_STEP] * 1000000 : 0;
    return (uint64_t)(simulated_ns + wall_offset_ns + drift_ns + step_ns);
}

void timestamps_refresh(void) {
    CUpti_TimestampCallbackFunc read = client.read;
    if (read)
        client.ticks_per_ns =
            (double)(read() - client.first) / (double)(sim_now_ns() - client.first_ns);
}

void timestamps_step(void) {
    stepped_ns = sim_now_ns();
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    CUpti_TimestampCallbackFunc read = client.read;
    *timestamp = read ? read() : timestamp_of(sim_now_ns());
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc read) {
    if (!read)
        return CUPTI_ERROR_INVALID_PARAMETER;
    client.first = read();
    client.first_ns = sim_now_ns();
    client.read = read;
    return CUPTI_SUCCESS;
}
