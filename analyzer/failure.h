// Errors travel as a GError whose message is one whole line for the user.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Sets the error, and is false.
#define FAIL(error, ...) \
    (g_set_error(error, g_quark_from_static_string("gpufed"), 0, __VA_ARGS__), false)
