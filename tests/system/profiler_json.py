"""Writes small traces as the PyTorch profiler does."""

import json


def event(category, name, start, duration, tid=1, **args):
    fields = {"cat": category, "name": name, "pid": 1, "tid": tid, "ts": start, "dur": duration}
    return {"ph": "X", **fields, "args": args}


def starved_events(steps=20, kernel="work"):
    """Steps of 10 ms, of which the GPU computes for 3 and waits for the loader for 7."""
    events = []
    for step in range(steps):
        at, link = 1_700_000_000_000_000 + step * 10_000, step + 1
        events += [
            event("user_annotation", "enumerate(DataLoader)#_MultiProcessing.__next__", at, 6990),
            event("cuda_runtime", "cudaLaunchKernel", at + 6990, 5, correlation=link),
            event("kernel", kernel, at + 7000, 3000, tid=7, device=0, correlation=link),
        ]
    return events


def document(events):
    return {"deviceProperties": [{"id": 0, "name": "Some GPU"}], "traceEvents": events}


def write(path, events):
    path.write_text(json.dumps(document(events)))
    return path
