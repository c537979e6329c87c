// CUPTI, opened at run time so that one binary serves CUDA 12 and 13.
#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>
#include <stdbool.h>

#define CUPTI_FUNCTIONS(X)       \
    X(GetVersion)                \
    X(GetResultString)           \
    X(GetTimestamp)              \
    X(GetCallbackName)           \
    X(Subscribe)                 \
    X(EnableCallback)            \
    X(ActivityRegisterCallbacks) \
    X(ActivityEnable)            \
    X(ActivityFlushAll)          \
    X(ActivityGetNextRecord)     \
    X(ActivityGetNumDroppedRecords)

#define CUPTI_MEMBER(name) __typeof__(cupti##name) *(name);
extern struct cupti_functions { CUPTI_FUNCTIONS(CUPTI_MEMBER) } cupti;

// Fills `cupti`, or posts a notice that says how to get the library.
bool cupti_library_open(void);
