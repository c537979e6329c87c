// Lets a test dictate what a call does, in place of the model: for re-enacting real traces.
#pragma once

#include "device.h"

struct sim_script {
    int64_t return_ns;
    // With their streams, lengths and starts. One that is issued too late for that starts late.
    const struct sim_operation *operations;
    size_t operation_count;
};

// For the calling thread's next traced call. The script must last until then.
void sim_script_next_call(const struct sim_script *script);
// Plays the script that is waiting, and returns false if there is none.
bool sim_script_play(void);
