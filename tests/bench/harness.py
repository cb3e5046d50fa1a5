"""What the benchmarks share. Importing it makes the end-to-end tests' servers importable."""

import argparse
import collections
import contextlib
import ipaddress
import os
import resource
import select
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


@contextlib.contextmanager
def scratch():
    """A folder on disk, as /tmp may not be."""
    with tempfile.TemporaryDirectory(dir="/var/tmp", prefix="trawl-bench-") as folder:
        yield Path(folder)


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peaks: dict  # megabytes by program
    pages: int = 0  # that it got, where the caller counts them

    @property
    def megabytes(self):
        return sum(self.peaks.values())


def note_peaks(pid, peaks, parent=None):
    """The fork that writes Redis's snapshot shares its memory, and is not counted again."""
    with contextlib.suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        name = status.split()[1]
        if name != parent:
            peaks[pid] = (name, int(status.partition("VmHWM:")[2].split()[0]) / 1024)
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            note_peaks(int(child), peaks, name)


def peak_megabytes(pid):
    note_peaks(pid, peaks := {})
    return peaks[pid][1]


def cpu_seconds(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def loopback(count):
    return [str(ipaddress.ip_address("127.0.0.1") + n) for n in range(count)]


def options(description, **defaults):
    parser = argparse.ArgumentParser(description=description)
    for name, default in {"times": 5, **defaults}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


def verdict(value, form, at_least=None, at_most=None):
    is_met = value >= at_least if at_most is None else value <= at_most
    target = f"at least {at_least}" if at_most is None else f"at most {at_most}"
    return f"{value:{form}} (target {target}: {'met' if is_met else 'MISSED'})"


def measure(command, folder, codes=(0,)):
    """Runs it to its end. CPU counts all its processes, and memory is the sum of their peaks."""
    os.sync()
    peaks, began = {}, time.monotonic()
    with open(folder / "log", "w") as log:
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log)
    ended = os.pidfd_open(process.pid)
    while not select.select([ended], [], [], 0.1)[0]:
        note_peaks(process.pid, peaks)
    seconds = time.monotonic() - began
    _, status, usage = os.wait4(process.pid, 0)
    os.close(ended)
    assert os.waitstatus_to_exitcode(status) in codes, (folder / "log").read_text()
    by_program = collections.Counter()
    for name, megabytes in peaks.values():
        by_program[name] += megabytes
    return Run(seconds, usage.ru_utime + usage.ru_stime, by_program)


def spread(values, form):
    return f"{statistics.median(values):{form}} ({min(values):{form}}-{max(values):{form}})"
