#include "script.h"

#include "api.h"
#include "clock.h"

#include <stdatomic.h>

enum {
    STREAMS = 1024,
};

static _Thread_local const struct sim_script *waiting;
// By stream: its latest operation's end, and how late that was.
static struct { _Atomic int64_t end_ns, delay_ns; } streams[STREAMS];

void sim_script_next_call(const struct sim_script *script) {
    waiting = script;
}

static void issue(struct sim_operation operation, int64_t now_ns) {
    __typeof__(*streams) *stream = &streams[operation.stream_id % STREAMS];
    // A delay is passed on down the stream until its gaps have absorbed it.
    int64_t pushed_ns = stream->end_ns - operation.start_ns;
    int64_t delay_ns = pushed_ns < stream->delay_ns ? pushed_ns : stream->delay_ns;
    if (delay_ns < now_ns - operation.start_ns)
        delay_ns = now_ns - operation.start_ns;
    stream->delay_ns = delay_ns > 0 ? delay_ns : 0;
    operation.start_ns += stream->delay_ns;
    stream->end_ns = operation.end_ns = operation.start_ns + operation.duration_ns;
    operation.correlation_id = sim_correlation_id();
    sim_publish(&operation);
}

bool sim_script_play(void) {
    const struct sim_script *script = waiting;
    if (!script)
        return false;
    waiting = NULL;
    int64_t now_ns = sim_now_ns();
    for (size_t i = 0; i < script->operation_count; i++)
        issue(script->operations[i], now_ns);
    sim_wait_until(script->return_ns);
    return true;
}
