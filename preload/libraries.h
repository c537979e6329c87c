// Finds libraries that the job has already loaded.
#pragma once

#include <limits.h>
#include <stdbool.h>

// Gives the path of the nth library, from 0, whose file name starts with `prefix`.
// It takes the loader's lock, so the background threads do not call it: a fork could inherit it.
bool libraries_find_loaded(const char *prefix, unsigned nth, char path[PATH_MAX]);
