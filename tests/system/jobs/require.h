#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline void require_at(int holds, const char *text, int line) {
    if (!holds) {
        fprintf(stderr, "line %d: %s\n", line, text);
        exit(EXIT_FAILURE);
    }
}

#define REQUIRE(condition) require_at(condition, #condition, __LINE__)
// CUDA and POSIX both return 0 for success.
#define OK(call) require_at((call) == 0, #call, __LINE__)
