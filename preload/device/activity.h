// Takes CUPTI's activity buffers, queues what can be trusted in them, and counts the rest.
#pragma once

#include "cupti_library.h"

bool activity_open(void);

// CUPTI calls these two, on any thread.
void activity_buffer_requested(uint8_t **buffer, size_t *size_bytes, size_t *max_records);
void activity_buffer_completed(CUcontext context, uint32_t stream, uint8_t *buffer,
                               size_t size_bytes, size_t valid_bytes);

// From now on, work without times is taken to be unfinished rather than lost.
void activity_expect_unfinished(void);

// Operations that CUPTI dropped, or delivered without usable times.
uint64_t activity_lost(void);
uint64_t activity_unfinished(void);
