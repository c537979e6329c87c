#include "proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

size_t proc_read_line(const char *path, char *text, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    size_t length = got > 0 ? (size_t)got : 0;
    if (length > 0 && text[length - 1] == '\n')
        length--;
    text[length] = '\0';
    return length;
}

static size_t read_thread_file(uint32_t tid, const char *file, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%u/%s", tid, file);
    return proc_read_line(path, text, size);
}

const char *proc_thread_name(uint32_t tid, char name[PROC_NAME_BYTES]) {
    return read_thread_file(tid, "comm", name, PROC_NAME_BYTES) ? name : NULL;
}

bool proc_thread_blocks_signal(uint32_t tid, int signal) {
    char status[4096];
    read_thread_file(tid, "status", status, sizeof status);
    const char *field = strstr(status, "\nSigBlk:");
    return field && strtoull(field + strlen("\nSigBlk:"), NULL, 16) >> (signal - 1) & 1;
}

// The kernel's encoding, which pthread_getcpuclockid computes from a pthread_t that we lack.
clockid_t proc_thread_cpu_clock(uint32_t tid) {
    return (clockid_t)(~tid << 3 | 6);
}

bool proc_only_threads_left(int count) {
    // The folder has two links, and one for each thread. An ended main thread stays listed, but
    // loses its program.
    struct stat tasks;
    char target;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == (nlink_t)count + 3 &&
           readlink("/proc/self/exe", &target, 1) < 0 && errno == ENOENT;
}

enum proc_position proc_thread_position(uint32_t tid, uint64_t *sp, uint64_t *pc) {
    char line[256]; // "running", or numbers of which these two are the last.
    if (!read_thread_file(tid, "syscall", line, sizeof line))
        return PROC_HIDDEN;
    char *last = strrchr(line, ' ');
    if (!last)
        return PROC_RUNNING;
    *pc = strtoull(last, NULL, 16);
    *last = '\0';
    last = strrchr(line, ' ');
    *sp = last ? strtoull(last, NULL, 16) : 0;
    return *sp ? PROC_BLOCKED : PROC_HIDDEN;
}

size_t proc_peek(uint64_t address, void *out, size_t size) {
    struct iovec local = {out, size}, remote = {(void *)address, size};
    long got = syscall(SYS_process_vm_readv, getpid(), &local, 1UL, &remote, 1UL, 0UL);
    return got > 0 ? (size_t)got : 0;
}
