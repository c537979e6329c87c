#include "modules.h"

#include "proc.h"
#include "recorder/clock.h"
#include "symbols.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUTINE_REFRESH_NS (2 * NS_PER_S)
#define URGENT_REFRESH_NS (100 * NS_PER_MS) // Generated code is in no module, and misses forever.
enum {
    MAX_MODULES = 2048,
    MAX_SEGMENTS = 64,
};

static struct module modules[MAX_MODULES];
static size_t count;
static int64_t refreshed_ns;
static bool missed;

static bool read_layout(struct module *module) {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    if (proc_peek(module->start, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_SEGMENTS)
        return false;
    size_t size = header.e_phnum * sizeof *segments;
    if (proc_peek(module->start + header.e_phoff, segments, size) != size)
        return false;
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type == PT_LOAD && !module->end)
            module->bias = module->start - (segment->p_vaddr - segment->p_offset);
        if (segment->p_type == PT_LOAD)
            module->end = module->bias + segment->p_vaddr + segment->p_memsz;
        if (segment->p_type == PT_GNU_EH_FRAME)
            module->unwind_header = module->bias + segment->p_vaddr;
    }
    return module->end != 0;
}

static void note_image(uint64_t start, uint64_t inode, const char *path) {
    for (size_t i = 0; i < count; i++) {
        if (modules[i].start == start && modules[i].inode == inode) {
            modules[i].seen = true;
            return;
        }
    }
    struct module module = {.start = start, .inode = inode, .seen = true};
    module.path = count < MAX_MODULES && read_layout(&module) ? strdup(path) : NULL;
    if (module.path)
        modules[count++] = module;
}

static char *skip_field(char *at) {
    at += strcspn(at, " ");
    return at + strspn(at, " ");
}

// An image starts at its file's mapping of offset 0. Only files with code are looked into: reading
// a device's mapping can have effects.
static void scan(FILE *maps) {
    uint64_t image_start = 0, image_inode = 0;
    char line[4352]; // start-end permissions offset device inode path
    while (fgets(line, sizeof line, maps)) {
        line[strcspn(line, "\n")] = '\0';
        char *permissions = skip_field(line), *offset = skip_field(permissions);
        char *inode_text = skip_field(skip_field(offset)), *path = skip_field(inode_text);
        uint64_t inode = strtoull(inode_text, NULL, 10);
        if (!*path || (!inode && strcmp(path, "[vdso]") != 0))
            continue;
        if (strtoull(offset, NULL, 16) == 0) {
            image_start = strtoull(line, NULL, 16);
            image_inode = inode;
        }
        if (permissions[2] == 'x' && inode == image_inode && strncmp(path, "/dev/", 5) != 0)
            note_image(image_start, inode, path);
    }
}

bool modules_refresh(void) {
    int64_t now_ns = clock_now_ns();
    if (refreshed_ns && now_ns - refreshed_ns < (missed ? URGENT_REFRESH_NS : ROUTINE_REFRESH_NS))
        return false;
    refreshed_ns = now_ns;
    missed = false;
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    for (size_t i = 0; i < count; i++)
        modules[i].seen = false;
    scan(maps);
    fclose(maps);

    size_t before = count;
    for (size_t i = count; i-- > 0;) {
        if (modules[i].seen)
            continue;
        free(modules[i].path);
        symbols_release(modules[i].symbols);
        modules[i] = modules[--count];
    }
    return count != before;
}

struct module *modules_find(uint64_t address) {
    static size_t last;
    for (size_t tried = 0; tried < count; tried++, last++) {
        last %= count;
        if (address >= modules[last].start && address < modules[last].end)
            return &modules[last];
    }
    missed = true;
    return NULL;
}
