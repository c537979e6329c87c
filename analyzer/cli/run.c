#include "child.h"
#include "commands.h"
#include "gpufed/variables.h"
#include "report/text.h"
#include "report/units.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "Usage: gpufed run [OPTION]... [--] COMMAND...\n"
    "Records COMMAND, prints the verdict on stderr, and exits as COMMAND did.\n\n"
    "  -o, --output DIR       where traces go (default .)      " GPUFED_OUTPUT "\n"
    "  --sample-hz N          stack samples a second, 0 to     " GPUFED_SAMPLE_HZ "\n"
    "                         1000 (default 100)\n"
    "  --cupti FILE           the libcupti to use              " GPUFED_CUPTI "\n"
    "  --fed-threshold SHARE  the share of compute that        " GPUFED_FED_THRESHOLD "\n"
    "                         counts as fed (default 0.8)\n";

static bool preload_library(void) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    g_autofree char *library = g_build_filename(folder, "libgpufed.so", NULL);
    if (access(library, R_OK) != 0)
        return !complain("%s: %s", library, g_strerror(errno));
    if (strpbrk(library, " :"))
        return !complain("%s: LD_PRELOAD cannot take a path with a space or a colon", library);
    // Last, as a sanitizer or an allocator may insist on being first.
    const char *others = g_getenv("LD_PRELOAD");
    g_autofree char *all = others && *others ? g_strjoin(":", others, library, NULL) : NULL;
    return g_setenv("LD_PRELOAD", all ? all : library, true);
}

// Absolute, as the job may change its directory. Better to fail now than after a long job.
static char *prepare_folder(void) {
    const char *chosen = g_getenv(GPUFED_OUTPUT);
    char *folder = g_canonicalize_filename(chosen && *chosen ? chosen : ".", NULL);
    if (g_mkdir_with_parents(folder, 0777) == 0 && access(folder, W_OK) == 0) {
        g_setenv(GPUFED_OUTPUT, folder, true);
        return folder;
    }
    complain("cannot write traces to %s: %s", folder, g_strerror(errno));
    g_free(folder);
    return NULL;
}

static char *choose_prefix(void) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    char *prefix = g_strdup_printf("gpufed-%s-%04x", stamp, g_random_int() & 0xffff);
    g_setenv(GPUFED_PREFIX, prefix, true);
    return prefix;
}

static void report(const char *folder, const char *prefix, double fed_share) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, prefix) && g_str_has_suffix(name, GPUFED_TRACE_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    guint count = paths->len;
    if (count == 0) {
        complain("no trace was recorded: the command did not start CUDA, or ran it where "
                 "LD_PRELOAD does not reach");
        return;
    }
    g_ptr_array_add(paths, NULL);
    struct findings *findings = findings_from_paths((const char *const *)paths->pdata, fed_share);
    if (!findings)
        return;
    report_text(findings, text_style_for(stderr), stderr);
    findings_free(findings);
    g_autofree char *pattern = g_strdup_printf("%s/%s-*" GPUFED_TRACE_SUFFIX, folder, prefix);
    g_autofree char *shown = units_printable(count == 1 ? paths->pdata[0] : pattern, SIZE_MAX);
    fprintf(stderr, "Trace: %s\n", shown);
}

static int record(char **command, double fed_share) {
    g_autofree char *folder = prepare_folder();
    if (!folder || !preload_library())
        return EXIT_BAD_INPUT;
    g_autofree char *prefix = choose_prefix();
    int wait_status;
    if (!child_run(command, &wait_status)) {
        int error = errno;
        complain("cannot run %s: %s", command[0], g_strerror(error));
        return error == ENOENT ? 127 : 126; // As a shell does.
    }
    signal(SIGPIPE, SIG_IGN); // A closed stderr must not change how we exit.
    report(folder, prefix, fed_share);
    return child_exit_like(wait_status);
}

int command_run(int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'}, {"sample-hz", required_argument, NULL, 's'},
        {"cupti", required_argument, NULL, 'c'},  {"fed-threshold", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},         {0}};
    const char *threshold = NULL;
    for (int option; (option = getopt_long(argc, argv, "+:o:h", options, NULL)) != -1;) {
        switch (option) {
        case 'o':
            g_setenv(GPUFED_OUTPUT, optarg, true);
            break;
        case 's':
            if (!g_ascii_string_to_unsigned(optarg, 10, 0, GPUFED_MAX_SAMPLE_HZ, NULL, NULL))
                return complain("--sample-hz takes a number from 0 to %d, not '%s'",
                                GPUFED_MAX_SAMPLE_HZ, optarg);
            g_setenv(GPUFED_SAMPLE_HZ, optarg, true);
            break;
        case 'c':
            g_setenv(GPUFED_CUPTI, optarg, true);
            break;
        case 't':
            threshold = optarg;
            break;
        case 'h':
            fputs(usage, stdout);
            return 0;
        default:
            return complain_of_option(option, argv);
        }
    }
    double fed_share;
    if (!read_fed_threshold(threshold, &fed_share))
        return EXIT_BAD_INPUT;
    if (optind == argc)
        return complain("run needs a command: see 'gpufed run --help'");
    return record(argv + optind, fed_share);
}
