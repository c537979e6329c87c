// gpusim: runs a command on the simulated device.
#include "settings.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "Usage: gpusim [OPTION]... [--] COMMAND...\n"
    "Runs COMMAND on a simulated CUDA device, which takes time but computes nothing.\n\n"
    "  --log FILE   write what ran when, tab-separated\n"
    "  --overlap    start a kernel before the previous one on its stream has ended\n"
    "  --unordered  deliver CUPTI's records and buffers out of order\n";

__attribute__((noreturn)) static void fail(const char *subject, int status) {
    fprintf(stderr, "gpusim: %s: %s\n", subject, strerror(errno));
    exit(status);
}

static void start_log(const char *path) {
    char absolute[PATH_MAX];
    FILE *log = fopen(path, "w");
    if (!log || !realpath(path, absolute))
        fail(path, 2);
    fputs("# simulated device: pid kind stream start_ns end_ns correlation bytes name\n", log);
    if (fclose(log) != 0)
        fail(path, 2);
    setenv(GPUSIM_LOG, absolute, 1);
}

// An audit library redirects CUDA's libraries by name. Unlike a search path it beats an RPATH, and
// unlike a preload it leaves their order and scope as they would really be.
static void redirect_libraries(void) {
    char self[PATH_MAX], folder[PATH_MAX + 16], *audit;
    if (!realpath("/proc/self/exe", self))
        fail("/proc/self/exe", 2);
    *strrchr(self, '/') = '\0';
    snprintf(folder, sizeof folder, "%s/sim", self);
    const char *others = getenv("LD_AUDIT");
    if (access(folder, X_OK) != 0 || asprintf(&audit, "%s/libredirect.so%s%s", folder,
                                              others ? ":" : "", others ? others : "") < 0)
        fail(folder, 2);
    setenv(GPUSIM_LIBRARIES, folder, 1);
    setenv("LD_AUDIT", audit, 1);
    free(audit);
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"log", required_argument, NULL, 'l'},
                                            {"overlap", no_argument, NULL, 'o'},
                                            {"unordered", no_argument, NULL, 'u'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
        if (option == 'l') {
            start_log(optarg);
        } else if (option == 'o' || option == 'u') {
            setenv(option == 'o' ? GPUSIM_OVERLAP : GPUSIM_UNORDERED, "1", 1);
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? 0 : 2;
        }
    }
    if (optind == argc) {
        fputs(usage, stderr);
        return 2;
    }
    char card[16]; // The command's processes all see one card, and other commands see another.
    snprintf(card, sizeof card, "%d", getpid());
    setenv(GPUSIM_CARD, card, 1);
    redirect_libraries();
    execvp(argv[optind], argv + optind);
    fail(argv[optind], errno == ENOENT ? 127 : 126);
}
