#pragma once

#include <stdbool.h>

// Gives the calling thread an empty table of descriptors of its own. It then never takes a number
// that the job expects, nor closes one that the job has reused. Returns false where the kernel or a
// sandbox refuses, and the table stays shared.
bool descriptors_detach(void);
