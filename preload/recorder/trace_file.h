// The process's trace file. One thread at a time.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Creates a file that did not exist, in the folder that the environment names.
// On failure, these post a notice.
bool trace_file_create(const char *host);
bool trace_file_append(const void *bytes, size_t size);
