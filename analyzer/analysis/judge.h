// From ledgers to verdicts, with the confidence that the evidence bears.
#pragma once

#include "findings.h"

// Judges each device, and then the job by the sum of their ledgers. Sorts the devices by rank.
void judge_findings(struct findings *findings);
