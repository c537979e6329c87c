// What the kernel tells a process about itself. Files are opened for each reading, as descriptors
// held for every thread would count against the job's limit.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum {
    PROC_NAME_BYTES = 17,
};

// Reads a small file as a string, less its last newline. Returns its length, 0 on failure.
size_t proc_read_line(const char *path, char *text, size_t size);

// Returns `name`, or NULL for a thread that has ended.
const char *proc_thread_name(uint32_t tid, char name[PROC_NAME_BYTES]);
bool proc_thread_blocks_signal(uint32_t tid, int signal);
clockid_t proc_thread_cpu_clock(uint32_t tid);

// Whether the main thread has ended, and no more than this many others live. Opens no file.
bool proc_only_threads_left(int count);

enum proc_position {
    PROC_RUNNING,
    PROC_BLOCKED, // With its stack pointer and program counter.
    PROC_HIDDEN,  // The kernel does not say.
};
enum proc_position proc_thread_position(uint32_t tid, uint64_t *sp, uint64_t *pc);

// Copies the process's own memory, up to the first unmapped page, and never faults.
// Returns the bytes copied. Safe in a signal handler.
size_t proc_peek(uint64_t address, void *out, size_t size);
