// An idle process beside the command, which tells a signal sent to all of us from one sent to
// gpufed alone. The command has had the first kind already, and a second could abort its
// checkpoint.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct sentinel {
    pid_t pid; // Not positive where it could not start.
    int socket;
};

// The signals that will be asked about must be blocked.
struct sentinel sentinel_start(void);
bool sentinel_also_got(const struct sentinel *sentinel, int signal);
void sentinel_stop(const struct sentinel *sentinel);
