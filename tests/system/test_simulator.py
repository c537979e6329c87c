"""The simulated device keeps the promises that the other tests lean on."""

import signal
from itertools import pairwise

import pytest
from harness import record, script, simulate

NOW = "import time; now = lambda: time.clock_gettime_ns(time.CLOCK_BOOTTIME)\n"


def play(folder, source, **options):
    return simulate(folder, *script(NOW + "cuda.start()\n" + source), **options)


def test_a_stream_runs_in_order_and_a_sync_waits(tmp_path):
    run = play(tmp_path, "cuda.launch(50000); cuda.launch(1000); cuda.wait(); print(now())")
    first, second = run.truth
    assert (first.end - first.start, second.end - second.start) == (50_002_000, 1_002_000)
    assert first.end < second.start
    assert int(run.result.stdout) >= second.end


def test_streams_overlap_unless_an_event_orders_them(tmp_path):
    source = """
a, b = (cuda.make("cuStreamCreate", 1) for _ in range(2))
event = cuda.make("cuEventCreate", 0)
cuda.launch(1e6, a); cuda.call("cuEventRecord", event, a)
cuda.launch(10, b); cuda.call("cuStreamWaitEvent", b, event, 0); cuda.launch(10, b)
"""
    slow, free, held = play(tmp_path, source).truth
    assert free.end < slow.end <= held.start


def test_the_launch_queue_is_finite(tmp_path):
    run = play(tmp_path, "cuda.launch(300000)\nfor _ in range(1100): cuda.launch()\nprint(now())")
    assert int(run.result.stdout) >= run.truth[0].end


@pytest.mark.parametrize("pinned", [False, True])
def test_only_a_pageable_upload_blocks(tmp_path, pinned):
    source = f"copy = cuda.upload(1 << 22, {pinned}); cuda.launch(1e6); copy(); print(now())"
    run = play(tmp_path, source)
    assert (int(run.result.stdout) >= run.truth[1].end) != pinned


def test_kernels_overlap_on_request(tmp_path):
    run = play(tmp_path, "for _ in range(3): cuda.launch(1e6)", switches=["--overlap"])
    assert all(b.start < a.end < b.end for a, b in pairwise(run.truth))


def test_records_are_shuffled_on_request(tmp_path):
    source = """
import ctypes as c
cupti, memory = c.CDLL("libcupti.so.13"), c.create_string_buffer(1 << 20)
@c.CFUNCTYPE(None, *[c.POINTER(c.c_size_t)] * 3)
def lend(buffer, size, limit): buffer[0], size[0], limit[0] = c.addressof(memory), 1 << 20, 0
@c.CFUNCTYPE(None, *[c.c_size_t] * 5)
def take(context, stream, buffer, size, valid):
    record = c.c_size_t()
    while not cupti.cuptiActivityGetNextRecord(memory, c.c_size_t(valid), c.byref(record)):
        print(c.c_uint64.from_address(record.value + 16).value)
cupti.cuptiActivityRegisterCallbacks(lend, take); cupti.cuptiActivityEnable(10)
for _ in range(50): cuda.launch()
cuda.wait(); cupti.cuptiActivityFlushAll(0)
"""
    for switches in [], ["--unordered"]:
        starts = [int(s) for s in play(tmp_path, source, switches=switches).result.stdout.split()]
        assert len(starts) == 50
        assert (starts == sorted(starts)) == (not switches)


@pytest.mark.parametrize("major", [12, 13])
def test_a_products_time_follows_its_shape(tmp_path, major):
    source = f"""
import ctypes
blas, handle = ctypes.CDLL("libcublas.so.{major}"), ctypes.c_void_p()
blas.cublasCreate_v2(ctypes.byref(handle))
for k in 2048, 4096:
    blas.cublasSgemm_v2(handle, 0, 0, 2048, 2048, k, None, None, 0, None, 0, None, None, 0)
cuda.wait()
"""
    recording = record(tmp_path, *script(source))
    small, large = (product.end - product.start for product in recording.truth)
    assert small == pytest.approx(2 * 2048**3 / (0.87 * 19500), rel=0.01)
    assert large == pytest.approx(2 * small, rel=0.01)
    recording.assert_matches_truth()


@pytest.mark.parametrize(
    ("library", "function"),
    [
        ("libcuda.so.1", "cuArrayDestroy"),
        ("libcudart.so.12", "cudaMalloc3D"),
        ("libcudart.so.13", "cudaMemcpy3D_ptds"),
        ("libcupti.so.13", "cuptiActivityConfigurePCSampling"),
        ("libcublas.so.12", "cublasZgemm_v2"),
    ],
)
def test_an_unmodelled_call_fails_loudly(tmp_path, library, function):
    result = play(tmp_path, f"cuda.ctypes.CDLL('{library}').{function}()", check=False).result
    assert result.returncode == -signal.SIGABRT
    assert f"does not model {function}" in result.stderr
