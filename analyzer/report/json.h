// The findings as JSON. Its keys are a contract: docs/json.md lists them.
#pragma once

#include "analysis/findings.h"

#include <stdio.h>

void report_json(const struct findings *findings, FILE *out);
