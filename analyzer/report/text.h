// The findings as one screen of text, 80 columns wide, with the verdict on the first line.
#pragma once

#include "analysis/findings.h"

#include <stdio.h>

struct text_style {
    bool colour;
    bool unicode;
};

// What suits the stream: colour only on a terminal and without NO_COLOR, blocks only in UTF-8.
struct text_style text_style_for(FILE *out);

void report_text(const struct findings *findings, struct text_style style, FILE *out);

// Prints a paragraph safely, broken at spaces, with the lines after the first indented.
void text_print_wrapped(FILE *out, const char *raw, int indent);
