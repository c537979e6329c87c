// Prints a gpufed trace as tab-separated lines, for the system tests to check.
#include "gpufed/trace_reader.h"

#include <inttypes.h>
#include <stdio.h>

static size_t read_file(void *file, void *buffer, size_t size) {
    return fread(buffer, 1, size, file);
}

static void print_slice(void *unused, const struct trace_slice *slice, const char *name,
                        const char *shape) {
    (void)unused;
    static const char *const kinds[] = {"",       "call",     "kernel", "memcpy",
                                        "memset", "overhead", "lost"};
    printf("%s\t%u\t%" PRId64 "\t%" PRId64 "\t%u\t%" PRIu64 "\t%s\t%s\n", kinds[slice->category],
           slice->category == TRACE_CALL ? slice->tid : slice->stream, slice->start_ns,
           slice->end_ns, slice->link_count ? slice->links[0] : 0, slice->size_bytes, name,
           shape ? shape : "");
}

static void print_sample(void *unused, const struct trace_sample *sample,
                         const char *const *functions, size_t depth) {
    (void)unused;
    printf("sample\t%u\t%d", sample->tid, sample->running);
    for (size_t i = 0; i < depth; i++)
        printf("\t%s", functions[i]);
    putchar('\n');
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fputs("Usage: trace_dump TRACE\n", stderr);
        return 2;
    }
    struct trace_visitor visitor = {.slice = print_slice, .sample = print_sample};
    g_autofree char *reason = NULL;
    trace_read(read_file, file, &visitor, &reason);
    fclose(file);
    if (reason)
        fprintf(stderr, "trace_dump: %s\n", reason);
    return reason != NULL;
}
