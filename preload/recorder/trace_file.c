#include "trace_file.h"

#include "gpufed/variables.h"
#include "notices.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    // Above the numbers that programs pick for dup2, and below the usual limit of 1024.
    LOWEST_DESCRIPTOR = 700,
    MAX_NAME_ATTEMPTS = 10000,
};

static char path[PATH_MAX + NAME_MAX + 2];
static int descriptor = -1;
static struct stat identity;

static const char *variable_or(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

// A failure shows when the folder is used.
static void make_folders(const char *folder) {
    char partial[PATH_MAX];
    size_t length = strlen(folder);
    for (size_t end = 1; end <= length && end < sizeof partial; end++) {
        if (folder[end] != '/' && folder[end] != '\0')
            continue;
        snprintf(partial, end + 1, "%s", folder);
        mkdir(partial, 0777);
    }
}

static bool open_path(int flags) {
    descriptor = open(path, flags | O_WRONLY | O_APPEND | O_CLOEXEC, 0666);
    int high = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    if (high >= 0) {
        close(descriptor);
        descriptor = high;
    }
    return descriptor >= 0 && fstat(descriptor, &identity) == 0;
}

bool trace_file_create(const char *host) {
    const char *folder = variable_or(GPUFED_OUTPUT, ".");
    char absolute[PATH_MAX]; // The job may change its working directory.
    make_folders(folder);
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS && realpath(folder, absolute); attempt++) {
        char serial[16] = "";
        if (attempt > 0)
            snprintf(serial, sizeof serial, "-%d", attempt);
        snprintf(path, sizeof path, "%s/%.100s-%.64s-%d%s" GPUFED_TRACE_SUFFIX, absolute,
                 variable_or(GPUFED_PREFIX, "gpufed"), host, getpid(), serial);
        if (open_path(O_CREAT | O_EXCL))
            return true;
        if (errno != EEXIST)
            break;
    }
    notice("not recording: cannot create a trace in %s: %m", folder);
    return false;
}

// Where descriptors are shared, the job may have closed ours, and the number may now be a file of
// its own.
static bool descriptor_is_ours(void) {
    struct stat now;
    return fstat(descriptor, &now) == 0 && now.st_dev == identity.st_dev &&
           now.st_ino == identity.st_ino;
}

bool trace_file_append(const void *bytes, size_t size) {
    bool ok = descriptor_is_ours() || open_path(0);
    for (size_t done = 0; ok && done < size;) {
        ssize_t wrote = write(descriptor, (const char *)bytes + done, size - done);
        ok = wrote >= 0 || errno == EINTR;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    if (!ok)
        notice("recording stopped: cannot write %s: %m", path);
    return ok;
}
