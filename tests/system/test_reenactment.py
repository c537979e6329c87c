"""Traces from real GPUs, played through the recorder, come out as their direct import does."""

import os

import pytest
from harness import JOBS, SANITIZER, SHARED_TRACES, analyze, kineto_jobs, record
from reenactment import script_for

QUICK_BYTES = 300_000  # Larger jobs wait for tests/run --full.
ATTEMPTS = 8


def compute_share(findings):
    return findings["ledger_ns"]["compute"] / max(1, sum(findings["ledger_ns"].values()))


def play(folder, trace, window_ns):
    """The most punctual of a few attempts, by the player's own clock and not by the outcome."""
    script, attempts = script_for(trace), {}
    for attempt in range(ATTEMPTS):
        recording = record(folder / str(attempt), JOBS / "reenactor", input=script, log=False)
        attempts[int(recording.result.stdout)] = recording
        if min(attempts) < max(window_ns / 100, 250_000):
            break
    if min(attempts) > max(window_ns / 30, 500_000):
        pytest.skip(f"the machine is too busy: the player was {min(attempts)} ns late at best")
    return attempts[min(attempts)]


@pytest.mark.skipif(bool(SANITIZER), reason="a sanitized player cannot keep time")
@pytest.mark.parametrize("job", kineto_jobs())
def test_verdict_and_compute_share(tmp_path, job):
    traces = sorted((SHARED_TRACES / job["name"]).iterdir())
    if "TEST_FULL" not in os.environ and sum(f.stat().st_size for f in traces) > QUICK_BYTES:
        pytest.skip("needs tests/run --full")
    direct = analyze(*traces)
    window_ns = min((device["window_ns"] for device in direct["devices"]), default=10**9)
    played = analyze(*(play(tmp_path / trace.name, trace, window_ns).folder for trace in traces))
    assert played["verdict"] == direct["verdict"]
    assert compute_share(played) == pytest.approx(compute_share(direct), abs=0.05)
    assert sum(d["kernels"] for d in played["devices"]) == sum(d["kernels"] for d in job["devices"])
