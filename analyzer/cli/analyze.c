#include "commands.h"
#include "report/json.h"
#include "report/text.h"

#include <errno.h>
#include <string.h>

static const char usage[] =
    "Usage: gpufed analyze [OPTION]... PATH...\n"
    "Prints the verdict on one job. A PATH is a gpufed trace, PyTorch profiler JSON\n"
    "(plain or gzip), or a folder of them.\n\n"
    "  --json                 print JSON instead of text\n"
    "  --expect VERDICT       exit with 1 if the verdict is another\n"
    "  --fed-threshold SHARE  the share of compute that counts as fed (default 0.8)\n";

static bool is_verdict(const char *name) {
    g_autoptr(GString) known = g_string_new("");
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (strcmp(name, verdict_names[verdict]) == 0)
            return true;
        g_string_append_printf(known, "%s%s", verdict ? ", " : "", verdict_names[verdict]);
    }
    complain("unknown verdict '%s': choose from %s", name, known->str);
    return false;
}

static int report(const struct findings *findings, bool json, const char *expected) {
    if (json)
        report_json(findings, stdout);
    else
        report_text(findings, text_style_for(stdout), stdout);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write the report: %s", g_strerror(errno));
    const char *verdict = verdict_names[findings->judgement.verdict];
    if (!expected || strcmp(expected, verdict) == 0)
        return 0;
    complain("expected %s, but the verdict%s is %s", expected,
             findings->provenance.simulated ? " on this simulated run" : "", verdict);
    return EXIT_UNEXPECTED_VERDICT;
}

int command_analyze(int argc, char **argv) {
    static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                            {"expect", required_argument, NULL, 'e'},
                                            {"fed-threshold", required_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    bool json = false;
    const char *expected = NULL, *threshold = NULL;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        switch (option) {
        case 'j':
            json = true;
            break;
        case 'e':
            expected = optarg;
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
    if (!read_fed_threshold(threshold, &fed_share) || (expected && !is_verdict(expected)))
        return EXIT_BAD_INPUT;
    if (optind == argc)
        return complain("analyze needs a trace or a folder: see 'gpufed analyze --help'");

    struct findings *findings = findings_from_paths((const char *const *)argv + optind, fed_share);
    if (!findings)
        return EXIT_BAD_INPUT;
    int status = report(findings, json, expected);
    findings_free(findings);
    return status;
}
