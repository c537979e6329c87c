#include "identity.h"

#include "clock.h"
#include "host/proc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int32_t variable_as_count(const char *name, int32_t fallback) {
    const char *text = getenv(name);
    char *end;
    long value = text ? strtol(text, &end, 10) : -1;
    return value >= 0 && value <= INT32_MAX && end != text && !*end ? (int32_t)value : fallback;
}

struct trace_header identity_of_process(void) {
    static char host[256], boot_id[64], command[256];
    gethostname(host, sizeof host - 1);
    for (char *slash; (slash = strchr(host, '/'));) // It goes into a file name.
        *slash = '_';
    proc_read_line("/proc/sys/kernel/random/boot_id", boot_id, sizeof boot_id);

    // The program and its first argument name a job. The rest may hold secrets, and traces travel.
    size_t size = proc_read_line("/proc/self/cmdline", command, sizeof command);
    size_t program_end = strlen(command);
    if (program_end + 1 < size && command[program_end + 1] != '-')
        command[program_end] = ' ';

    return (struct trace_header){.host = host,
                                 .boot_id = boot_id,
                                 .command = command,
                                 .pid = getpid(),
                                 .rank = variable_as_count("RANK", -1),
                                 .world_size = variable_as_count("WORLD_SIZE", 0),
                                 .start_ns = clock_now_ns()};
}
