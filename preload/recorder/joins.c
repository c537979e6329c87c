#include "joins.h"

#include <stdatomic.h>

enum {
    // Every CUDA call takes an id, so this is some seconds of a busy job.
    ID_BITS = 21,
    ENOUGH_TO_TELL = 100,
};

// By an id's low bits: its next seven, and a bit that says that the slot is in use.
static uint8_t tags[1 << ID_BITS];
static _Atomic uint64_t operations, joined;

static uint8_t *slot_of(uint32_t id) {
    return &tags[id % sizeof tags];
}

static uint8_t tag_of(uint32_t id) {
    return (uint8_t)(id >> ID_BITS | 0x80);
}

void joins_add_call(const struct record *call) {
    for (unsigned i = 0; i < call->link_count; i++)
        *slot_of(call->links[i]) = tag_of(call->links[i]);
}

void joins_add_operation(const struct record *operation) {
    joined += operation->link_count && *slot_of(operation->links[0]) == tag_of(operation->links[0]);
    operations++;
}

uint64_t joins_operations(void) {
    return operations;
}

uint64_t joins_joined(void) {
    return joined;
}

bool joins_are_failing(void) {
    uint64_t seen = operations; // First, so that a racing addition can only help.
    return seen >= ENOUGH_TO_TELL && joined < seen / 2;
}
