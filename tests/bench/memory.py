"""Peak memory of a recorded job and of its analysis, as the job grows. Needs a build."""

import os
import subprocess
import tempfile
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
LAUNCHES = [1_000_000, 10_000_000]


def peak_megabytes(*command, **variables):
    process = subprocess.Popen(command, env={**os.environ, **variables}, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_maxrss * 1024 / 1e6


def measure(launches):
    with tempfile.TemporaryDirectory() as folder:
        job = [BUILD / "gpusim", BUILD / "tests/gpu/yardstick", str(launches)]
        recorded = peak_megabytes(*job, LD_PRELOAD=BUILD / "libgpufed.so", GPUFED_OUTPUT=folder)
        analysis = peak_megabytes(BUILD / "gpufed", "analyze", folder)
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
    return recorded, analysis, size / launches


print("[simulated]   launches  job with library, MB  analyzer, MB  trace, bytes a launch")
short, long = rows = [measure(launches) for launches in LAUNCHES]
for launches, row in zip(LAUNCHES, rows, strict=True):
    print(f"{launches:22,} {row[0]:21.1f} {row[1]:13.1f} {row[2]:22.1f}")
print(f"{'ratio':>22} {long[0] / short[0]:21.2f} {long[1] / short[1]:13.2f}")
