// Loads the libraries that it is given, privately as Python does, and runs the main() of each.
#include "require.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        int (*run)(void) = library ? dlsym(library, "main") : NULL;
        REQUIRE(run != NULL);
        OK(run());
    }
    return 0;
}
