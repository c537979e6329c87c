#include "buffers.h"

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
    TOTAL_COUNT = POOL_COUNT + 4096,
    LARGE_TOTAL_BYTES = LARGE_COUNT * LARGE_BYTES,
    TOTAL_BYTES = LARGE_TOTAL_BYTES + (TOTAL_COUNT - LARGE_COUNT) * SMALL_BYTES,
};

static uint8_t *pool;
static atomic_bool lent[TOTAL_COUNT];
static struct loan loans[TOTAL_COUNT]; // Each belongs to whoever holds its buffer.
static atomic_bool ever_lent;

bool buffers_open(void) {
    pool = reserve_zeroed(TOTAL_BYTES);
    return pool != NULL;
}

uint8_t *buffers_lend(struct loan loan, bool may_decline, size_t *size_bytes) {
    ever_lent = true;
    size_t offset = 0;
    for (size_t i = 0; i < (may_decline ? POOL_COUNT : TOTAL_COUNT); i++, offset += *size_bytes) {
        *size_bytes = i < LARGE_COUNT ? LARGE_BYTES : SMALL_BYTES;
        if (!atomic_exchange(&lent[i], true)) {
            loans[i] = loan;
            return pool + offset;
        }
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
