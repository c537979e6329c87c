#include "settings.h"

#include <stdlib.h>

int64_t sim_switches[SWITCH_COUNT];

__attribute__((constructor)) static void read_switches(void) {
#define VARIABLE(name, ...) "GPUSIM_" #name,
    static const char *const variables[] = {SIM_SWITCHES(VARIABLE)};
    for (int i = 0; i < SWITCH_COUNT; i++) {
        const char *text = getenv(variables[i]);
        sim_switches[i] = text ? strtoll(text, NULL, 10) : 0;
    }
}
