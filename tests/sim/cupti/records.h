// The activity records of this release of CUPTI.
#pragma once

#include "core/device.h"

#include <cupti.h>

CUpti_ActivityKind record_kind(const struct sim_operation *operation);
// 0 for a kind that is not modelled.
size_t record_size(CUpti_ActivityKind kind);
// Work that is not `complete` gets zero for its times.
void record_write(void *out, const struct sim_operation *operation, bool complete);
