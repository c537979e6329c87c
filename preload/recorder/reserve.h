// Address space that costs memory only where it is touched. It is never given back.
#pragma once

#include <stddef.h>
#include <sys/mman.h>

static inline void *reserve_zeroed(size_t size_bytes) {
    void *memory = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}
