#include "vocabulary.h"

#include <glib.h>
#include <string.h>

// A name matches if it holds `part` and, where there is one, ends in `ending`. The first row wins.
struct row {
    const char *part;
    int meaning;
    const char *ending;
};

static const struct row kernels[] = {
    {"ncclKernel", OPERATION_COLLECTIVE, NULL},
    {"ncclDevKernel", OPERATION_COLLECTIVE, NULL},
    {"ncclSym", OPERATION_COLLECTIVE, NULL},
    {"rcclGenericKernel", OPERATION_COLLECTIVE, NULL},
};

// H is the host, D the device, A an array on it, and P a peer. The long forms are ROCm's.
static const struct row copies[] = {
    {"HtoD", OPERATION_UPLOAD, NULL},
    {"HtoA", OPERATION_UPLOAD, NULL},
    {"HostToDevice", OPERATION_UPLOAD, NULL},
    {"DtoH", OPERATION_DOWNLOAD, NULL},
    {"AtoH", OPERATION_DOWNLOAD, NULL},
    {"DeviceToHost", OPERATION_DOWNLOAD, NULL},
    {"DtoD", OPERATION_DEVICE_COPY, NULL},
    {"DtoA", OPERATION_DEVICE_COPY, NULL},
    {"AtoD", OPERATION_DEVICE_COPY, NULL},
    {"AtoA", OPERATION_DEVICE_COPY, NULL},
    {"DeviceToDevice", OPERATION_DEVICE_COPY, NULL},
    {"PtoP", OPERATION_PEER_COPY, NULL},
};

// Without their prefixes, so that one row serves the runtime, the driver and HIP.
static const struct row calls[] = {
    {"GraphLaunch", CALL_GRAPH_LAUNCH, NULL},
    {"BeginCapture", CALL_BEGIN_CAPTURE, NULL},
    {"EndCapture", CALL_END_CAPTURE, NULL},
    {"Graph", CALL_OTHER, NULL}, // Building one, as in cudaGraphAddMemcpyNode.
    {"LaunchHostFunc", CALL_OTHER, NULL},
    {"Launch", CALL_LAUNCH, NULL},
    {"Memcpy", CALL_COPY, NULL},
    {"Memset", CALL_MEMSET, NULL},
    {"Synchronize", CALL_SYNC, NULL},
    {"Malloc", CALL_ALLOCATION, NULL},
    {"Alloc", CALL_ALLOCATION, NULL},
    {"Free", CALL_ALLOCATION, NULL},
    {"HostRegister", CALL_ALLOCATION, NULL},
    {"HostUnregister", CALL_ALLOCATION, NULL},
};

static const struct row activities[] = {
    {"enumerate(DataLoader)#_SingleProcess", ACTIVITY_LOADING_INLINE, NULL},
    {"enumerate(DataLoader)#", ACTIVITY_IN_LOADER, NULL},
    {"utils/data/dataloader.py(", ACTIVITY_IN_LOADER, ": __next__"},
    {"utils/data/dataloader.py(", ACTIVITY_IN_LOADER, ": __iter__"},
    {"Python GC", ACTIVITY_COLLECTING_GARBAGE, NULL},
    {"gc_collect_main", ACTIVITY_COLLECTING_GARBAGE, NULL},
    {"PyGC_Collect", ACTIVITY_COLLECTING_GARBAGE, NULL},
    {"torch/serialization.py(", ACTIVITY_CHECKPOINTING, ": save"},
    {"PyTorchStreamWriter::", ACTIVITY_CHECKPOINTING, NULL},
    {"(dynamo_timed)", ACTIVITY_COMPILING, NULL},
    {"nvrtcCompileProgram", ACTIVITY_COMPILING, NULL},
};

static const struct row tracer_overheads[] = {
    {"CUPTI ", true, NULL},
    {"Activity Buffer Request", true, NULL},
    {"Instrumentation", true, NULL},
    {"Resource", true, NULL},
};

static int look_up(const struct row *rows, size_t count, const char *name, int otherwise) {
    for (const struct row *row = rows; row < rows + count; row++)
        if (strstr(name, row->part) && (!row->ending || g_str_has_suffix(name, row->ending)))
            return row->meaning;
    return otherwise;
}

#define LOOK_UP(rows, name, otherwise) look_up(rows, G_N_ELEMENTS(rows), name, otherwise)

enum operation vocabulary_kernel(const char *name) {
    return LOOK_UP(kernels, name, OPERATION_KERNEL);
}

enum operation vocabulary_copy(const char *name) {
    return LOOK_UP(copies, name, OPERATION_OTHER_COPY);
}

enum call vocabulary_call(const char *name) {
    return LOOK_UP(calls, name, CALL_OTHER);
}

enum activity vocabulary_activity(const char *name) {
    return LOOK_UP(activities, name, ACTIVITY_NONE);
}

bool vocabulary_is_step(const char *name) {
    return g_str_has_prefix(name, "ProfilerStep#");
}

bool vocabulary_is_tracer_overhead(const char *name) {
    return LOOK_UP(tracer_overheads, name, false);
}
