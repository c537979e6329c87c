// Turns CUPTI's activity buffers into records.
#pragma once

#include "cupti_library.h"

// CUPTI calls these two, on any thread.
void activity_buffer_requested(uint8_t **buffer, size_t *size_bytes, size_t *max_records);
void activity_buffer_completed(CUcontext context, uint32_t stream, uint8_t *buffer,
                               size_t size_bytes, size_t valid_bytes);

// How many records CUPTI dropped, or delivered without usable times.
uint64_t activity_lost(void);
