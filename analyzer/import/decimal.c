#include "decimal.h"

#include <glib.h>
#include <stdlib.h>

#define MAX_US INT64_C(4000000000000000) // The year 2096.

// Rare: a rewritten file. A long double holds 64 bits exactly.
static bool with_exponent(const char *text, int64_t *ns) {
    char *end;
    long double us = strtold(text, &end);
    if (*end || !(us >= -MAX_US && us <= MAX_US))
        return false;
    *ns = (int64_t)(us * 1000 + (us < 0 ? -0.5L : 0.5L));
    return true;
}

bool decimal_microseconds(const char *text, int64_t *ns) {
    const char *at = text + (*text == '-');
    if (!g_ascii_isdigit(*at))
        return false;
    int64_t value = 0;
    for (; g_ascii_isdigit(*at) && value <= MAX_US; at++)
        value = value * 10 + (*at - '0');
    if (value > MAX_US)
        return false;
    at += *at == '.';
    for (int place = 0; place < 3; place++)
        value = value * 10 + (g_ascii_isdigit(*at) ? *at++ - '0' : 0);
    value += *at >= '5' && *at <= '9';
    while (g_ascii_isdigit(*at))
        at++;
    if (*at)
        return with_exponent(text, ns);
    *ns = *text == '-' ? -value : value;
    return true;
}
