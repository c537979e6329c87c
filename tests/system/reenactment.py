"""Turns a PyTorch profiler trace from a real GPU into a script for jobs/reenactor.c."""

import gzip
import json
import re
from collections import defaultdict
from decimal import Decimal

# The nearest call that the simulated device has, by what a name holds. The first row wins.
CALLS = [
    ("GraphLaunch", "cudaGraphLaunch"),
    ("BeginCapture", "cudaStreamBeginCapture"),
    ("EndCapture", "cudaStreamEndCapture"),
    ("^cuLaunchKernel", "cuLaunchKernel"),
    ("Launch(?!HostFunc)", "cudaLaunchKernel"),
    ("Memcpy.*Async", "cudaMemcpyAsync"),
    ("Memcpy", "cudaMemcpy"),
    ("Memset", "cudaMemsetAsync"),
    ("StreamSynchronize", "cudaStreamSynchronize"),
    ("EventSynchronize", "cudaEventSynchronize"),
    ("Synchronize", "cudaDeviceSynchronize"),
    ("EventRecord", "cudaEventRecord"),
    ("StreamWaitEvent", "cudaStreamWaitEvent"),
    ("HostAlloc|MallocHost", "cudaHostAlloc"),
    ("Malloc|Alloc", "cudaMalloc"),
    ("Free", "cudaFree"),
]
KINDS = {"kernel": 0, "gpu_memcpy": 1, "memcpy": 1, "gpu_memset": 2, "memset": 2}
PAGEABLE, PINNED, DEVICE = 1, 2, 3


def read_events(path):
    """Event by event, as some real files have a broken header or are cut short."""
    text = (gzip.open if path.suffix == ".gz" else open)(path, "rb").read().decode(errors="replace")
    decoder = json.JSONDecoder(parse_float=Decimal, strict=False)
    at = text.index("[", text.index('"traceEvents"'))
    while (at := text.find("{", at)) >= 0:
        try:
            event, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError:
            return
        if event.get("ph") == "X" and event["ts"] > 0 and event["dur"] >= 0:
            event["ts"], event["dur"] = int(event["ts"] * 1000), int(event["dur"] * 1000)
            event["cat"] = event.get("cat", "").lower()
            yield event


def describe_work(event, origin):
    name, args = event["name"], event["args"]
    host = PINNED if "Pinned" in name else PAGEABLE
    source = host if re.search("HtoD|HostToDevice", name) else DEVICE
    target = host if re.search("DtoH|DeviceToHost", name) else DEVICE
    fields = [KINDS[event["cat"]], event["ts"] - origin, event["dur"], args.get("stream", 7)]
    return " ".join(map(str, ["work", *fields, args.get("bytes", 0), source, target, name]))


def script_for(path):
    """Lines of `thread`, `call NAME START END` and `work ...`, with times from the first event."""
    work, calls = defaultdict(list), []
    for event in sorted(read_events(path), key=lambda event: (event["ts"], -event["dur"])):
        if event["cat"] in KINDS:
            work[event["args"].get("correlation")].append(event)
        elif event["cat"] in ("cuda_runtime", "cuda_driver", "runtime"):
            calls.append(event)

    threads = defaultdict(list)
    for call in calls:
        issued = work.pop(call["args"].get("correlation"), [])
        name = next((name for part, name in CALLS if re.search(part, call["name"])), None)
        thread = threads[call["tid"]]
        if thread and call["ts"] + call["dur"] < thread[-1][2]:  # Made from inside the last one.
            thread[-1][3].extend(issued)
        elif name or issued:
            thread.append(
                (name or "cudaLaunchKernel", call["ts"], call["ts"] + call["dur"], issued)
            )
    earlier = sorted((event for issued in work.values() for event in issued), key=lambda e: e["ts"])
    everything = earlier + [e for t in threads.values() for call in t for e in call[3]] + calls
    origin = min((event["ts"] for event in everything), default=0)
    # Work that was issued before the trace began has no call.
    threads[None] = [("none", origin - 10**7, origin - 10**7, earlier)]

    lines = []
    for thread in threads.values():
        lines.append("thread")
        for name, start, end, issued in thread:
            lines.append(f"call {name} {start - origin} {end - origin}")
            lines += [describe_work(event, origin) for event in issued]
    return "\n".join(lines) + "\n"
