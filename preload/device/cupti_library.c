#include "cupti_library.h"

#include "gpufed/variables.h"
#include "libraries.h"
#include "recorder/notices.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cupti_functions cupti;

// Relative to the runtime's folder: conda and CUDA 13's wheels, CUDA 12's wheels, a toolkit.
static const char *const beside_runtime[] = {"", "/../../cuda_cupti/lib", "/../extras/CUPTI/lib64",
                                             "/../../../extras/CUPTI/lib64"};
static const char *const in_toolkit[] = {"/lib64", "/extras/CUPTI/lib64"};

static void *open_in(const char *root, const char *const *folders, size_t count, int major) {
    void *library = NULL;
    for (size_t i = 0; root && !library && i < count; i++) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%s%s/libcupti.so.%d", root, folders[i], major);
        library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    return library;
}

static void *open_release(int major, const char *runtime_folder) {
    void *library = open_in(runtime_folder, beside_runtime, 4, major);
    char name[32];
    snprintf(name, sizeof name, "libcupti.so.%d", major);
    if (!library)
        library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        library = open_in(getenv("CUDA_HOME"), in_toolkit, 2, major);
    return library ? library : open_in("/usr/local/cuda", in_toolkit, 2, major);
}

// The release of the job's runtime comes first: a job that loads CUPTI later expects that one.
static void *search(void) {
    char runtime[PATH_MAX];
    char *slash = libraries_find_loaded("libcudart", 0, runtime) ? strrchr(runtime, '/') : NULL;
    int first = slash && strstr(slash, ".so.12") ? 12 : 13;
    if (slash)
        *slash = '\0';
    void *library = open_release(first, slash ? runtime : NULL);
    return library ? library : open_release(first == 12 ? 13 : 12, NULL);
}

static void *open_library(void) {
    char loaded[PATH_MAX];
    if (libraries_find_loaded("libcupti", 0, loaded)) // Two copies cannot share the driver.
        return dlopen(loaded, RTLD_LAZY | RTLD_NOLOAD);
    const char *chosen = getenv(GPUFED_CUPTI);
    if (chosen && *chosen) {
        void *library = dlopen(chosen, RTLD_LAZY | RTLD_LOCAL);
        if (!library)
            notice("device work is not recorded: " GPUFED_CUPTI ": %s", dlerror());
        return library;
    }
    void *library = search();
    if (!library)
        notice("device work is not recorded: libcupti was not found. Install it (pip install "
               "nvidia-cuda-cupti-cu12 or nvidia-cuda-cupti), and set " GPUFED_CUPTI
               " to its path");
    return library;
}

static bool bind(void *library, const char *name, void *slot) {
    void *function = dlsym(library, name);
    memcpy(slot, &function, sizeof function);
    if (!function)
        notice("device work is not recorded: the CUPTI library lacks %s", name);
    return function != NULL;
}

bool cupti_library_open(void) {
    void *library = open_library();
#define BIND(name) &&bind(library, "cupti" #name, &cupti.name)
    bool bound = library CUPTI_FUNCTIONS(BIND);
    dlerror(); // The job must not find our failed attempts there.
    return bound;
}
