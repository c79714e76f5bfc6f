"""Shared benchmark helpers: the data directory, timed calls and subprocesses, part dispatch."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data"


def run_parts(parts):
    """Run the `parts` that the command line names, by default all of them.

    `parts` maps a name to a function, which is called with a new temporary directory.
    """
    if unknown_names := [name for name in sys.argv[1:] if name not in parts]:
        sys.exit(f"Unknown part: {', '.join(unknown_names)}. The parts are {', '.join(parts)}.")
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as directory:
            parts[name](Path(directory))


def time_call(name, function, *arguments):
    """Return `function(*arguments)`, and print its wall time and CPU time after `name`."""
    started, cpu_started = time.perf_counter(), time.process_time()
    result = function(*arguments)
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    print(f"{name:44}{1000 * seconds:7.0f} ms ({1000 * cpu_seconds:.0f} ms of CPU time)")
    return result


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines() if line.strip()]


@dataclass(frozen=True)
class CommandResult:
    output: str
    seconds: float
    cpu_seconds: float
    """0 where the operating system does not report the CPU time of child processes."""
    megabytes: float


def _get_child_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def run_command(*command) -> CommandResult:
    """Run `command` and return its standard output, duration and peak resident memory."""
    with tempfile.TemporaryFile() as output:
        started, cpu_started, peak_bytes = time.perf_counter(), _get_child_cpu_seconds(), 0
        process = psutil.Popen([str(part) for part in command], stdout=output)
        while process.poll() is None:
            peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(0.02)
        seconds, cpu_seconds = time.perf_counter() - started, _get_child_cpu_seconds() - cpu_started
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return CommandResult(output.read().decode("utf-8"), seconds, cpu_seconds, peak_bytes / 1e6)


def get_total_memory(process):
    """Return the resident bytes of `process` and its descendants.

    On Linux, shared pages are counted once.
    """
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            memory = member.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total


def run_annotator(*arguments) -> CommandResult:
    return run_command(sys.executable, "-m", "annotator", *arguments)
