#include "buffers.h"

#include "recorder/reserve.h"

#include <stdatomic.h>

// CUPTI keeps a buffer for each thread that launches. The large ones are of the size that NVIDIA
// advises, and the small ones let a job have hundreds of such threads.
enum {
    LARGE_COUNT = 16,
    LARGE_BYTES = 1 << 20,
    SMALL_COUNT = 256,
    SMALL_BYTES = 32 << 10,
    LARGE_TOTAL_BYTES = LARGE_COUNT * LARGE_BYTES,
    POOL_BYTES = LARGE_TOTAL_BYTES + SMALL_COUNT * SMALL_BYTES,
};

static uint8_t *pool; // The discard buffer follows it.
static atomic_bool lent[LARGE_COUNT + SMALL_COUNT];
static atomic_bool ever_lent;

bool buffers_open(void) {
    pool = reserve_zeroed(POOL_BYTES + LARGE_BYTES);
    return pool != NULL;
}

uint8_t *buffers_lend(size_t *size_bytes) {
    ever_lent = true;
    size_t offset = 0;
    for (size_t i = 0; i < LARGE_COUNT + SMALL_COUNT; i++, offset += *size_bytes) {
        *size_bytes = i < LARGE_COUNT ? LARGE_BYTES : SMALL_BYTES;
        if (!atomic_exchange(&lent[i], true))
            return pool + offset;
    }
    *size_bytes = LARGE_BYTES;
    return pool + POOL_BYTES;
}

bool buffers_readable(const uint8_t *buffer) {
    return (uintptr_t)buffer - (uintptr_t)pool < POOL_BYTES;
}

void buffers_return(const uint8_t *buffer) {
    size_t offset = (size_t)(buffer - pool);
    lent[offset < LARGE_TOTAL_BYTES ? offset / LARGE_BYTES
                                    : LARGE_COUNT + (offset - LARGE_TOTAL_BYTES) / SMALL_BYTES] =
        false;
}

bool buffers_ever_lent(void) {
    return ever_lent;
}
