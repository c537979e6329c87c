#include "text.h"

#include "sentences.h"
#include "units.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum {
    WIDTH = 80,
    LEDGER_BAR = 40,
    SMALL_BAR = 14,
    SHOWN_KERNELS = 2,
    SHOWN_DEVICES = 8,
    SHOWN_WARNINGS = 3,
    FIRST_SHOWN_DECADE = 1, // Gaps under 1 us join those under 10 us.
};
#define MIN_SHOWN_SHARE 0.0005 // What rounds to 0.1%.

#define BOLD "1"
#define RED "31"
#define GREEN "32"
#define YELLOW "33"
#define CYAN "36"

struct page {
    FILE *out;
    struct text_style style;
};

struct text_style text_style_for(FILE *out) {
    const char *no_colour = g_getenv("NO_COLOR");
    const char *locale = NULL;
    for (const char *const *name = (const char *const[]){"LC_ALL", "LC_CTYPE", "LANG", NULL};
         *name && (!locale || !*locale); name++)
        locale = g_getenv(*name);
    return (struct text_style){
        .colour = isatty(fileno(out)) && !(no_colour && *no_colour) &&
                  g_strcmp0(g_getenv("TERM"), "dumb") != 0,
        .unicode = locale && (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8"))};
}

static void print_coloured(const struct page *page, const char *colour, const char *text) {
    if (page->style.colour)
        fprintf(page->out, "\033[%sm%s\033[0m", colour, text);
    else
        fputs(text, page->out);
}

static void print_bar(const struct page *page, const char *colour, double share, int width) {
    int filled = (int)lround(share * width);
    g_autoptr(GString) bar = g_string_new("");
    for (int i = 0; i < filled; i++)
        g_string_append(bar, page->style.unicode ? "█" : "#");
    print_coloured(page, colour, bar->str);
    for (int i = filled; i < width; i++)
        fputs(page->style.unicode ? "·" : ".", page->out);
}

void text_print_wrapped(FILE *out, const char *raw, int indent) {
    g_autofree char *text = units_printable(raw, 5 * (size_t)WIDTH);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    long column = 0;
    for (char **word = words; *word; word++) {
        long length = g_utf8_strlen(*word, -1);
        if (column > indent && column + 1 + length > WIDTH) {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
        } else if (word != words) {
            fputc(' ', out);
            column++;
        }
        fputs(*word, out);
        column += length;
    }
    fputc('\n', out);
}

G_GNUC_PRINTF(2, 3) static void print_wrapped(const struct page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_print_wrapped(page->out, text, 2);
}

static void print_verdict(const struct page *page, const struct findings *findings) {
    const struct judgement *judgement = &findings->judgement;
    g_autofree char *verdict = sentences_verdict(findings);
    print_coloured(page, BOLD, verdict);
    fputc('\n', page->out);
    g_autoptr(GPtrArray) evidence = sentences_evidence(findings);
    for (guint i = 0; i < evidence->len; i++)
        print_wrapped(page, "  %s", (const char *)evidence->pdata[i]);
    if (judgement->verdict == VERDICT_INCONCLUSIVE)
        return;

    g_autoptr(GString) line = g_string_new("");
    if (judgement->cause)
        g_string_append_printf(line, "Cause: %s. ", judgement->cause);
    g_string_append_printf(line, "Confidence: %s", confidence_names[judgement->confidence]);
    g_autoptr(GPtrArray) doubts = sentences_doubts(findings);
    if (doubts->len > 0)
        g_string_append_printf(line, ", as %s", (const char *)doubts->pdata[0]);
    if (judgement->runner_up != VERDICT_COUNT)
        g_string_append_printf(line, ". Runner-up: %s", verdict_names[judgement->runner_up]);
    print_wrapped(page, "%s.", line->str);
}

static void print_warnings(const struct page *page, const GPtrArray *warnings) {
    for (guint i = 0; i < MIN(warnings->len, SHOWN_WARNINGS); i++)
        print_wrapped(page, "Warning: %s.", (const char *)warnings->pdata[i]);
    if (warnings->len > SHOWN_WARNINGS)
        fprintf(page->out, "--json has %u more warnings.\n", warnings->len - SHOWN_WARNINGS);
}

static void print_ledger(const struct page *page, const struct findings *findings) {
    for (enum account account = 0; account < ACCOUNT_COUNT; account++) {
        double share = ledger_share(&findings->ledger, account);
        if (account != ACCOUNT_COMPUTE && share < MIN_SHOWN_SHARE)
            continue;
        const char *loss_colour = account == findings->judgement.account ? RED : YELLOW;
        fprintf(page->out, "  %-14s", accounts[account].name);
        print_bar(page, account == ACCOUNT_COMPUTE ? GREEN : loss_colour, share, LEDGER_BAR);
        fprintf(page->out, " %6s %8s\n", units_percent(share).text,
                units_time(ledger_account_ns(&findings->ledger, account)).text);
    }
}

static void print_heading(const struct page *page, const struct device_findings *device) {
    g_autofree char *name = units_printable(device->name ? device->name : "Unnamed GPU", 32);
    g_autoptr(GString) line = g_string_new(name);
    g_string_append_printf(line, ": %s judged", units_time(ledger_total_ns(&device->ledger)).text);
    if (device->startup_ns)
        g_string_append_printf(line, ", %s start-up", units_time(device->startup_ns).text);
    if (device->teardown_ns)
        g_string_append_printf(line, ", %s teardown", units_time(device->teardown_ns).text);
    if (device->startup_ns || device->teardown_ns)
        g_string_append(line, " left out");
    if (device->outside_ns > ledger_total_ns(&device->ledger) / 10)
        g_string_append_printf(line, "; idle %s before and after",
                               units_time(device->outside_ns).text);
    if (device->steps.count)
        g_string_append_printf(line, "; step %s", units_time(device->steps.p50).text);
    print_wrapped(page, "%s", line->str);
}

static int64_t shown_decade_ns(const struct gap_findings *gaps, size_t decade) {
    return gaps->decades[decade].total_ns +
           (decade == FIRST_SHOWN_DECADE ? gaps->decades[0].total_ns : 0);
}

// Where the idle time lies by gap length, with the worst gaps beside it.
static void print_gaps(const struct page *page, const struct gap_findings *gaps) {
    static const char *const labels[GAP_DECADES] = {"",        "< 10 us",  "< 100 us", "< 1 ms",
                                                    "< 10 ms", "< 100 ms", "< 1 s",    ">= 1 s"};
    const struct quantiles *lengths = &gaps->lengths;
    if (lengths->count == 0) {
        fputs("Gaps: none\n", page->out);
        return;
    }
    print_wrapped(page, "Gaps: %s, total %s; p50 %s, p90 %s, p99 %s, max %s",
                  units_count(lengths->count).text, units_time(lengths->total).text,
                  units_time(lengths->p50).text, units_time(lengths->p90).text,
                  units_time(lengths->p99).text, units_time(lengths->max).text);
    size_t last = GAP_DECADES - 1;
    while (last > FIRST_SHOWN_DECADE + 2 && shown_decade_ns(gaps, last) == 0)
        last--;
    for (size_t decade = FIRST_SHOWN_DECADE, row = 0; decade <= last; decade++, row++) {
        double share = (double)shown_decade_ns(gaps, decade) / (double)lengths->total;
        fprintf(page->out, "  %-9s", labels[decade]);
        print_bar(page, CYAN, share, SMALL_BAR);
        fprintf(page->out, " %6s", units_percent(share).text);
        const struct gap *gap = row < WORST_GAPS ? &gaps->worst[row] : NULL;
        if (gap && gap->length_ns)
            fprintf(page->out, " %-7s  %-6s %7s at %7s  %s", row ? "" : "of idle",
                    row ? "" : "worst:", units_time(gap->length_ns).text,
                    units_time(gap->offset_ns).text, accounts[gap->account].name);
        fputc('\n', page->out);
    }
}

static void print_kernels(const struct page *page, const struct device_findings *device) {
    const struct quantiles *durations = &device->kernel_durations;
    if (durations->count == 0)
        return;
    print_wrapped(page, "Kernels: %s; p50 %s, p99 %s, max %s. Most time in:",
                  units_count(durations->count).text, units_time(durations->p50).text,
                  units_time(durations->p99).text, units_time(durations->max).text);
    for (size_t i = 0; i < SHOWN_KERNELS && device->top_kernels[i].total_ns; i++) {
        const struct top_kernel *kernel = &device->top_kernels[i];
        g_autofree char *name = units_printable(kernel->name, WIDTH - 10);
        fprintf(page->out, "  %6s  %s\n",
                units_percent((double)kernel->total_ns / (double)durations->total).text, name);
    }
}

static void print_launches(const struct page *page, const struct device_findings *device) {
    if (device->launch_count == 0)
        return;
    double seconds = (double)ledger_total_ns(&device->ledger) / NS_PER_S;
    g_autoptr(GString) line = g_string_new("");
    g_string_printf(line, "Launches: %s a second",
                    units_count((uint64_t)llround((double)device->launch_count / seconds)).text);
    if (device->launch_latencies.count)
        g_string_append_printf(line, "; latency p50 %s",
                               units_time(device->launch_latencies.p50).text);
    print_wrapped(page, "%s; queue depth p50 %s, max %s", line->str,
                  units_count((uint64_t)device->queue_depths.p50).text,
                  units_count((uint64_t)device->queue_depths.max).text);
}

static void print_copies(const struct page *page, const struct device_findings *device) {
    static const char *const directions[OPERATION_KINDS] = {[OPERATION_UPLOAD] = "to the GPU",
                                                            [OPERATION_DOWNLOAD] = "from it",
                                                            [OPERATION_PEER_COPY] = "between GPUs"};
    g_autoptr(GString) line = g_string_new("");
    for (int kind = 0; kind < OPERATION_KINDS; kind++) {
        const struct volume *volume = &device->volumes[kind];
        double bytes = (double)volume->size_bytes;
        if (directions[kind] && volume->size_bytes && volume->total_ns)
            g_string_append_printf(
                line, "%s%s %s at %s/s", line->len ? "; " : "", units_bytes(bytes).text,
                kind == OPERATION_DOWNLOAD && !line->len ? "from the GPU" : directions[kind],
                units_bytes(bytes * NS_PER_S / (double)volume->total_ns).text);
    }
    if (line->len)
        print_wrapped(page, "Copies: %s", line->str);
}

static void print_device_table(const struct page *page, const struct findings *findings) {
    fprintf(page->out, "  %4s %4s  %-21s %7s %8s %9s %8s %8s\n", "rank", "GPU", "verdict",
            "compute", "judged", "gaps", "gap p50", "gap max");
    for (size_t i = 0; i < MIN(findings->devices->len, SHOWN_DEVICES); i++) {
        const struct device_findings *device = findings_device(findings, i);
        const struct quantiles *gaps = &device->window_gaps.lengths;
        fprintf(page->out, "  %4s %4d  %-21s %7s %8s %9s %8s %8s\n",
                device->rank >= 0 ? units_count((uint64_t)device->rank).text : "-", device->index,
                verdict_names[device->judgement.verdict],
                units_percent(ledger_share(&device->ledger, ACCOUNT_COMPUTE)).text,
                units_time(ledger_total_ns(&device->ledger)).text, units_count(gaps->count).text,
                units_time(gaps->p50).text, units_time(gaps->max).text);
    }
    if (findings->devices->len > SHOWN_DEVICES)
        fprintf(page->out, "  and %u more\n", findings->devices->len - SHOWN_DEVICES);
    fputs("--json has every device in full.\n", page->out);
}

void report_text(const struct findings *findings, struct text_style style, FILE *out) {
    struct page page = {out, style};
    print_verdict(&page, findings);
    print_warnings(&page, findings->warnings);
    if (ledger_total_ns(&findings->ledger) == 0)
        return;
    fputc('\n', out);
    if (findings->devices->len > 1) {
        fprintf(out, "The time of %u devices, summed\n", findings->devices->len);
        print_ledger(&page, findings);
        fputc('\n', out);
        print_device_table(&page, findings);
        return;
    }
    const struct device_findings *device = findings_device(findings, 0);
    print_heading(&page, device);
    print_ledger(&page, findings);
    fputc('\n', out);
    print_gaps(&page, &device->window_gaps);
    print_kernels(&page, device);
    print_launches(&page, device);
    print_copies(&page, device);
}
