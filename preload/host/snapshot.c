#include "snapshot.h"

#include "proc.h"

#include <ucontext.h>

void snapshot_copy_stack(struct snapshot *snapshot) {
    snapshot->stack_address = snapshot->registers[SNAPSHOT_SP] - SNAPSHOT_RED_ZONE_BYTES;
    snapshot->stack_bytes =
        proc_peek(snapshot->stack_address, snapshot->stack, sizeof snapshot->stack);
}

void snapshot_from_signal(struct snapshot *snapshot, const void *context) {
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    static const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++)
        snapshot->registers[i] = (uint64_t)machine->gregs[order[i]];
#else
    for (size_t i = 0; i < SNAPSHOT_SP; i++)
        snapshot->registers[i] = machine->regs[i];
    snapshot->registers[SNAPSHOT_SP] = machine->sp;
    snapshot->registers[SNAPSHOT_PC] = machine->pc;
#endif
    snapshot_copy_stack(snapshot);
}
