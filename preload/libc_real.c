#include "libc_real.h"

#include <dlfcn.h>

void *libc_function(enum libc_function function) {
#define NAME(name) #name,
    static const char *const names[] = {LIBC_FUNCTIONS(NAME)};
    static void *_Atomic found[LIBC_FUNCTION_COUNT];
    if (!found[function])
        found[function] = dlsym(RTLD_NEXT, names[function]);
    // Loaded after the C library, as an injection, we have nothing behind us and hook nothing.
    if (!found[function])
        found[function] = dlsym(RTLD_DEFAULT, names[function]);
    return found[function];
}

void libc_find_functions(void) {
    for (enum libc_function function = 0; function < LIBC_FUNCTION_COUNT; function++)
        libc_function(function);
}
