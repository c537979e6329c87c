#include "descriptors.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { // Newer than the oldest headers that we build with, and alike on every architecture.
    SYSCALL_CLOSE_RANGE = 436,
    CLOSE_RANGE_FLAG_UNSHARE = 1 << 1,
};

// The copies must go, or a pipe would stay open after the job had closed it.
static void close_all(const char *folder) {
    close(STDIN_FILENO); // Makes room for the listing, were the table full.
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor != dirfd(listing))
            close(descriptor);
    }
    closedir(listing);
}

bool descriptors_detach(void) {
    if (syscall(SYSCALL_CLOSE_RANGE, 0U, ~0U, CLOSE_RANGE_FLAG_UNSHARE) == 0) // Linux 5.9.
        return true;
    static const char folder[] = "/proc/thread-self/fd";
    if (access(folder, R_OK) != 0 || unshare(CLONE_FILES) != 0)
        return false;
    close_all(folder);
    return true;
}
