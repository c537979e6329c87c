"""Starts PyTorch's own profiler in the middle of a run, and saves its trace."""

import sys

import torch


def work(kernels, cycles):
    for _ in range(kernels):
        torch.cuda._sleep(cycles)
    torch.cuda.synchronize()


work(100, 1_410_000)
with torch.profiler.profile() as profiler:
    work(20, 2_820_000)
work(5, 1_410_000)
profiler.export_chrome_trace(sys.argv[1])
