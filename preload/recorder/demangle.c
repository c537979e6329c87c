#include "demangle.h"

#include "strings.h"

#include <libiberty/demangle.h>
#include <string.h>

static struct {
    size_t used;
    char text[STRINGS_MAX_NAME_BYTES + 1];
} result;

static void append(const char *piece, size_t size, void *unused) {
    (void)unused;
    size_t room = sizeof result.text - 1 - result.used;
    size = size < room ? size : room;
    memcpy(result.text + result.used, piece, size);
    result.used += size;
    result.text[result.used] = '\0';
}

const char *demangle(const char *name) {
    result.used = 0;
    // The default limit refuses names over 1 KB, which templated kernels often are. The work is
    // done on the stack, in proportion to the name, and names are bounded.
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    return cplus_demangle_v3_callback(name, options, append, NULL) ? result.text : name;
}
