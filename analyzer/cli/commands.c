#include "commands.h"

#include "analysis/analyse.h"
#include "analysis/judge.h"
#include "analysis/thresholds.h"
#include "import/import.h"
#include "report/units.h"

#include <stdio.h>
#include <string.h>

int complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = units_printable(raw, SIZE_MAX);
    fprintf(stderr, "gpufed: %s\n", line);
    return EXIT_BAD_INPUT;
}

int complain_of_option(int result, char **argv) {
    if (result == ':')
        return complain("option '%s' needs a value", argv[optind - 1]);
    char letter[] = {'-', (char)optopt, '\0'};
    bool is_long = g_str_has_prefix(argv[optind - 1], "--");
    return complain("unknown option '%s': see 'gpufed %s --help'",
                    is_long ? argv[optind - 1] : letter, argv[0]);
}

bool read_fed_threshold(const char *option, double *fed_share) {
    const char *text = option ? option : g_getenv(GPUFED_FED_THRESHOLD);
    *fed_share = DEFAULT_FED_SHARE;
    if (!text || (!option && !*text))
        return true;
    char *end;
    double share = g_ascii_strtod(text, &end);
    if (*end || !(share > 0 && share <= 1)) {
        complain("%s is a share above 0 and up to 1, such as 0.8, not '%s'",
                 option ? "--fed-threshold" : GPUFED_FED_THRESHOLD, text);
        return false;
    }
    *fed_share = share;
    return true;
}

static bool take_timeline(void *findings, struct timeline *timeline, GError **error) {
    return analyse_timeline(findings, timeline, error);
}

struct findings *findings_from_paths(const char *const *paths, double fed_share) {
    struct findings *findings = findings_new(fed_share);
    g_autoptr(GError) error = NULL;
    if (!import_paths(paths, take_timeline, findings, &error)) {
        complain("%s", error->message);
        findings_free(findings);
        return NULL;
    }
    judge_findings(findings);
    return findings;
}
