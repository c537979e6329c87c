#include "findings.h"

struct findings *findings_new(double fed_share) {
    struct findings *findings = g_new(struct findings, 1);
    *findings = (struct findings){
        .fed_share = fed_share,
        .devices = g_array_new(false, false, sizeof(struct device_findings)),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .recordings = recordings_new(),
        .names = g_string_chunk_new(4096),
    };
    return findings;
}

void findings_free(struct findings *findings) {
    g_array_unref(findings->devices);
    g_ptr_array_unref(findings->warnings);
    g_array_unref(findings->recordings);
    g_string_chunk_free(findings->names);
    g_free(findings);
}
