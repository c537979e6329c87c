// The fixed pool that CUPTI fills with records. Any thread; nothing waits or allocates.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool buffers_open(void);

// Never returns NULL, which would crash CUPTI: when all are out, it lends the discard buffer.
uint8_t *buffers_lend(size_t *size_bytes);
// False for the discard buffer, whose borrowers overwrite each other, and for another tool's.
bool buffers_readable(const uint8_t *buffer);
// For a readable buffer.
void buffers_return(const uint8_t *buffer);

bool buffers_ever_lent(void);
