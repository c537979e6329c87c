// What the names in a trace mean. All of it is tables: to teach gpufed a name, add a row.
#pragma once

#include "timeline/event.h"

#include <stdbool.h>

enum operation vocabulary_kernel(const char *name);
enum operation vocabulary_copy(const char *name);
enum call vocabulary_call(const char *name);
// For an operator, an annotation, or a function of Python or native code.
enum activity vocabulary_activity(const char *name);
bool vocabulary_is_step(const char *name);
// For CUPTI's overhead records, some of which are the driver's own costs.
bool vocabulary_is_tracer_overhead(const char *name);
