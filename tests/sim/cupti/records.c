#include "records.h"

#include "core/clock.h"

#include <time.h>

#if CUDA_VERSION >= 13000
typedef CUpti_ActivityKernel10 kernel_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
#endif

// CUPTI's times follow the wall clock.
static int64_t wall_offset_ns;

static int64_t wall_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((constructor)) static void measure_wall_offset(void) {
    wall_offset_ns = wall_now_ns() - sim_now_ns();
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    *timestamp = (uint64_t)(sim_now_ns() + wall_offset_ns);
    return CUPTI_SUCCESS;
}

CUpti_ActivityKind record_kind(const struct sim_operation *operation) {
    static const CUpti_ActivityKind kinds[] = {[SIM_KERNEL] = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                               [SIM_COPY] = CUPTI_ACTIVITY_KIND_MEMCPY,
                                               [SIM_MEMSET] = CUPTI_ACTIVITY_KIND_MEMSET};
    return kinds[operation->kind];
}

size_t record_size(CUpti_ActivityKind kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return sizeof(kernel_record);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return sizeof(CUpti_ActivityMemcpy6);
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return sizeof(CUpti_ActivityMemset4);
    default:
        return 0;
    }
}

static uint8_t copy_kind(const struct sim_operation *copy) {
    if (copy->source == copy->target)
        return CUPTI_ACTIVITY_MEMCPY_KIND_DTOD;
    return copy->target == SIM_DEVICE ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                                      : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
}

void record_write(void *out, const struct sim_operation *from, bool complete) {
#define WRITE(type, ...)                                                                 \
    *(type *)out = (type) {                                                              \
        .kind = record_kind(from),                                                       \
        .start = complete ? (uint64_t)(from->start_ns + wall_offset_ns) : 0,             \
        .end = complete ? (uint64_t)(from->end_ns + wall_offset_ns) : 0, .contextId = 1, \
        .streamId = from->stream_id, .correlationId = from->correlation_id,              \
        .graphId = from->graph_id,                                                       \
        .graphNodeId = (uint64_t)from->graph_id << 32 | from->graph_node, __VA_ARGS__    \
    }
    if (from->kind == SIM_KERNEL)
        WRITE(kernel_record, .name = from->name, .gridX = (int32_t)from->grid[0],
              .gridY = (int32_t)from->grid[1], .gridZ = (int32_t)from->grid[2],
              .blockX = (int32_t)from->block[0], .blockY = (int32_t)from->block[1],
              .blockZ = (int32_t)from->block[2]);
    else if (from->kind == SIM_COPY)
        WRITE(CUpti_ActivityMemcpy6, .bytes = from->size_bytes, .copyKind = copy_kind(from),
              .srcKind = from->source, .dstKind = from->target, .copyCount = 1);
    else
        WRITE(CUpti_ActivityMemset4, .bytes = from->size_bytes,
              .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid_bytes,
                                       CUpti_Activity **record) {
    if (!buffer || !record)
        return CUPTI_ERROR_INVALID_PARAMETER;
    uint8_t *next = *record ? (uint8_t *)*record + record_size((*record)->kind) : buffer;
    if (next >= buffer + valid_bytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return record_size((*record)->kind) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND;
}
