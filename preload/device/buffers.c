#include "buffers.h"

#include "recorder/clock.h"
#include "recorder/reserve.h"

#include <stdatomic.h>

// CUPTI keeps a buffer for each thread that launches. The large ones are of the size that NVIDIA
// advises, and the small ones let a job have hundreds of such threads. The reserve is address space
// only, until it is lent. No buffer is ever lent twice over: CUPTI reads back what it wrote.
enum {
    LARGE_COUNT = 16,
    LARGE_BYTES = 1 << 20,
    POOL_COUNT = LARGE_COUNT + 256,
    SMALL_BYTES = 64 << 10, // A whole page on every system.
    LEAST_BYTES = 32 << 10, // 150 kernels.
    TOTAL_COUNT = POOL_COUNT + 4096,
    LARGE_TOTAL_BYTES = LARGE_COUNT * LARGE_BYTES,
    TOTAL_BYTES = LARGE_TOTAL_BYTES + (TOTAL_COUNT - LARGE_COUNT) * SMALL_BYTES,
};

#define FILL_TIME_NS (250 * NS_PER_MS)

static uint8_t *pool;
static atomic_bool lent[TOTAL_COUNT];
static struct loan loans[TOTAL_COUNT]; // Each belongs to whoever holds its buffer.
static atomic_bool ever_lent;

bool buffers_open(void) {
    pool = reserve_zeroed(TOTAL_BYTES);
    return pool != NULL;
}

// A GPU that is never idle gives up a buffer only when it is full, and a killed job loses what is
// in it. So a buffer is sized to fill in a moment, by how long the last one took. Races do no harm.
static size_t wanted_bytes(int64_t now_ns) {
    static _Atomic int64_t last_ns, last_bytes;
    int64_t took_ns = now_ns - atomic_exchange(&last_ns, now_ns);
    int64_t bytes =
        took_ns < FILL_TIME_NS / 2 ? 2 * last_bytes : last_bytes * FILL_TIME_NS / took_ns;
    bytes = bytes < LEAST_BYTES ? LEAST_BYTES : bytes / LEAST_BYTES * LEAST_BYTES;
    bytes = bytes > LARGE_BYTES ? LARGE_BYTES : bytes;
    last_bytes = bytes;
    return (size_t)bytes;
}

uint8_t *buffers_lend(struct loan loan, bool may_decline, size_t *size_bytes) {
    ever_lent = true;
    size_t wanted = wanted_bytes(loan.lent_ns), offset = 0;
    for (size_t i = 0; i < (may_decline ? POOL_COUNT : TOTAL_COUNT); i++) {
        size_t room = i < LARGE_COUNT ? LARGE_BYTES : SMALL_BYTES;
        if (!atomic_exchange(&lent[i], true)) {
            loans[i] = loan;
            *size_bytes = wanted < room ? wanted : room;
            return pool + offset;
        }
        offset += room;
    }
    *size_bytes = 0;
    return NULL;
}

static size_t index_of(const uint8_t *buffer) {
    size_t offset = (uintptr_t)buffer - (uintptr_t)pool;
    return offset < LARGE_TOTAL_BYTES ? offset / LARGE_BYTES
                                      : LARGE_COUNT + (offset - LARGE_TOTAL_BYTES) / SMALL_BYTES;
}

const struct loan *buffers_loan(const uint8_t *buffer) {
    return index_of(buffer) < TOTAL_COUNT ? &loans[index_of(buffer)] : NULL;
}

void buffers_return(uint8_t *buffer) {
    if (index_of(buffer) >= LARGE_COUNT) // A burst of threads must not cost memory for good.
        madvise(buffer, SMALL_BYTES, MADV_DONTNEED);
    lent[index_of(buffer)] = false;
}

bool buffers_ever_lent(void) {
    return ever_lent;
}
