"""Runs jobs from a packed kit, with or without the library, and reads their traces."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path

KIT = Path(__file__).resolve().parent
ABSENT = 77  # A job's status for "not installed".
JOB_LIMIT_S = 120

Slice = namedtuple("Slice", "kind start end link name")


class Skipped(Exception):
    pass


class Failed(Exception):
    pass


def expect(holds, otherwise):
    if not holds:
        raise Failed(otherwise)


class Bench:
    def __init__(self, output, limit_s):
        self.output, self.deadline = output, time.monotonic() + limit_s

    def run(self, *command, libraries=(), **variables):
        """Returns what it printed. `libraries` names folders of the kit."""
        limit_s = min(JOB_LIMIT_S, self.deadline - time.monotonic())
        expect(limit_s > 1, "no time was left for it")
        path = [str(KIT / name) for name in libraries] + [os.environ.get("LD_LIBRARY_PATH")]
        env = {**os.environ, "LD_LIBRARY_PATH": ":".join(filter(None, path)), **variables}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=env, start_new_session=True, **pipes) as process:
            try:
                out, errors = process.communicate(timeout=limit_s)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise Failed(f"it ran for over {limit_s:.0f} s") from None
        if errors:
            with open(self.output / "stderr.txt", "a") as log:
                print("$", *command, f"\n{errors}", file=log)
        if process.returncode == ABSENT:
            raise Skipped("not installed")
        last = errors.strip().splitlines()[-1:] or [""]
        expect(process.returncode == 0, f"status {process.returncode}: {last[0]}")
        return out

    def tool(self, name, *arguments):
        return self.run(KIT / name, *arguments, libraries=["tools", "unwind", "cupti"])

    def job(self, program, *arguments, trace=None):
        """Records into the folder `trace`, if given. Python jobs must find their own CUPTI."""
        python = program.endswith(".py")
        command = [sys.executable] * python + [KIT / "jobs" / program, *arguments]
        variables = {}
        if trace:
            variables["LD_PRELOAD"] = str(KIT / "libgpufed.so")
            variables["GPUFED_OUTPUT"] = str(self.output / trace)
        return self.run(*command, libraries=["unwind"] + ["cupti"] * (not python), **variables)

    def findings(self, trace):
        return json.loads(self.tool("gpufed", "analyze", "--json", self.output / trace))

    def sound_findings(self, trace):
        findings = self.findings(trace)
        expect(not findings["warnings"], "; ".join(findings["warnings"]))
        for recording in findings["recordings"]:
            joined = recording["joined_share"]
            expect(joined is None or joined > 0.95, f"only {joined} of the work found its call")
        expect(findings["devices"], findings["evidence"][0])
        return findings

    def rows(self, trace):
        files = sorted((self.output / trace).glob("*.pftrace"))
        lines = "".join(self.tool("trace_dump", file) for file in files).splitlines()
        return [line.split("\t") for line in lines]

    def slices(self, trace, kind):
        found = [Slice(r[0], *map(int, r[2:5]), r[6]) for r in self.rows(trace) if r[0] == kind]
        return sorted(found, key=lambda one: one.start)
