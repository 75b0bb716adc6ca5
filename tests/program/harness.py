"""A simulated machine: a scene, real processes for it to name, and ways to run warptop on it."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CAPTURES = Path(os.environ.get("WARPTOP_CAPTURES", ROOT.parent / "shared/data"))
MIB = 1 << 20
GIB = 1 << 30
PATIENCE = 40  # seconds before a test gives up; no test asserts on speed


def h100(**changes):
    """An idle GPU with every reading. A change to None makes that reading unsupported."""
    readings = {
        "name": "NVIDIA H100 80GB HBM3",
        "util": 0,
        "memory_total_mib": 81559,
        "memory_reserved_mib": 480,
        "temperature": 41,
        "slowdown_temperature": 89,
        "power_watts": 72.5,
        "power_limit_watts": 700,
        "sm_clock": 1980,
        "sm_clock_max": 1980,
        "throttle": 0,
        "pstate": 0,
        "persistence": 1,
        "compute_mode": 0,
        "pcie_generation": 5,
        "pcie_generation_max": 5,
        "pcie_width": 16,
        "pcie_width_max": 16,
        "pcie_rx_kb": 6000,
        "pcie_tx_kb": 700,
        "ecc_uncorrected": 0,
    }
    return {key: value for key, value in (readings | changes).items() if value is not None}


def uses(process, memory_mib=1000, sm=50, **more):
    """A scene's entry for a process, or for a bare pid."""
    return {"pid": getattr(process, "pid", process), "memory_mib": memory_mib, "sm": sm, **more}


def until(condition, what=lambda: "the condition never held"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, what()
        time.sleep(0.03)
    return result


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def time_of(snapshot):
    return datetime.fromisoformat(snapshot["time"].replace("Z", "+00:00")).timestamp()


def kinds(snapshot):
    return [finding["kind"] for finding in snapshot["findings"]]


def children_of(pid):
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout
    return [int(child) for child in found.split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@functools.cache
def _unshare_prefix():
    prefix = ["unshare"] if os.geteuid() == 0 else ["unshare", "--map-root-user"]
    trial = subprocess.run([*prefix, "-mpf", "--mount-proc", "true"], capture_output=True)
    return prefix if trial.returncode == 0 else None


def children_named(pid, name):
    def name_of(child):
        with contextlib.suppress(OSError):  # it may have just ended
            return Path(f"/proc/{child}/comm").read_text()

    return [child for child in children_of(pid) if name_of(child) == f"{name}\n"]


def unshare(*flags):
    if not _unshare_prefix():
        pytest.skip("this machine does not allow new PID and mount namespaces")
    return [*_unshare_prefix(), *flags]


class Stream:
    """A running `warptop stream`."""

    def __init__(self, process):
        self.process = process
        self.seen = []

    def next(self):
        line = self.process.stdout.readline()
        assert line, f"the stream ended with {self.process.wait()}"
        self.seen.append(json.loads(line))
        return self.seen[-1]

    def until(self, condition):
        return until(lambda: condition(self.next()) and self.seen[-1], lambda: self.seen[-1])


class Machine:
    def __init__(self, build, folder):
        self.build = build
        self.program = build / "warptop"
        self.folder = folder
        self.log = folder / "calls.log"
        self.started = []
        self.leftovers = contextlib.ExitStack()  # what else to undo at the end
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "XDG_CONFIG_HOME": str(folder / "config"),
            "LD_LIBRARY_PATH": self.libraries("580", "cuda"),
            "WARPTOP_SIM_SCENE": str(folder / "scene.json"),
            "WARPTOP_SYS_ROOT": str(folder / "sys"),
            "WARPTOP_TRACE_ROOT": str(folder),
            # Samplers have no stderr, so every sanitizer report goes to a file that close() checks.
            # Up to GCC 13, the leak check can crash on thread-local data of a library from dlopen.
            "ASAN_OPTIONS": f"log_path={folder}/sanitizer:intercept_tls_get_addr=0",
            "LSAN_OPTIONS": f"suppressions={ROOT}/tests/program/leaks.supp:print_suppressions=0",
            "UBSAN_OPTIONS": f"log_path={folder}/sanitizer",
            "TSAN_OPTIONS": f"log_path={folder}/sanitizer",
        }
        self.show(h100())

    def libraries(self, *folders):
        return ":".join(str(self.build / "sim" / folder) for folder in folders)

    def plain_driver(self):
        """The setting for Python's readers, which cannot load a sanitized simulator."""
        build = self.build.parent if self.build.name == "sanitized" else self.build
        return {"LD_LIBRARY_PATH": str(build / "sim/580")}

    def show(self, *gpus, **settings):
        """Replaces the scene in one step."""
        draft = self.folder / "scene.draft"
        draft.write_text(json.dumps({"gpus": gpus, "log": str(self.log), **settings}))
        draft.replace(self.env["WARPTOP_SIM_SCENE"])

    def calls(self, prefix="nvml"):
        """The (function, GPU) pairs that the driver has been called with."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        rows = [line.split() for line in lines]
        return [(row[1], int(row[2])) for row in rows if row[1].startswith(prefix)]

    def start(self, command, env=None, **options):
        options.setdefault("stdin", subprocess.DEVNULL)
        process = subprocess.Popen(command, env=env or {}, start_new_session=True, **options)
        self.started.append(process)
        return process

    def process(self, *words, env=None, prefix=(), **options):
        """A real, sleeping process whose command line is these words.

        Its environment can be read from within a user namespace only if `prefix` enters that.
        """
        title = b" ".join(os.fsencode(word) for word in words or ["python", "train.py"])
        if prefix:
            command = [*prefix, "/bin/bash", "--norc", "-c", 'exec -a "$0" /bin/cat', title]
            process = self.start(command, env, stdin=subprocess.PIPE)
            until(lambda: Path(f"/proc/{process.pid}/comm").read_text() == "cat\n")
            return process
        return self.start([title], env, executable="/bin/cat", **options | {"stdin": -1})

    def python(self, code, env=None, prefix=()):
        """Runs code that then sleeps; returns the process and the JSON that the code printed."""
        script = f"import json, os, sys, time\n{code}\nsys.stdout.flush()\ntime.sleep(600)"
        process = self.start([*prefix, sys.executable, "-c", script], env, stdout=subprocess.PIPE)
        return process, json.loads(process.stdout.readline())

    def run(self, *arguments, code=0, env=None, prefix=(), **options):
        options.setdefault("stdout", subprocess.PIPE)
        options.setdefault("cwd", self.folder)
        if "input" not in options:
            options["stdin"] = subprocess.DEVNULL
        result = subprocess.run(
            [*prefix, self.program, *map(str, arguments)],
            env=self.env | (env or {}),
            stderr=subprocess.PIPE,
            encoding="utf-8",
            timeout=PATIENCE,
            **options,
        )
        assert code is None or result.returncode == code, (result.stdout, result.stderr)
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def status(self, *arguments, **options):
        return self.json("status", *arguments, **options)

    def ps(self, *arguments, **options):
        return self.json("ps", *arguments, **options)

    def stream(self, *arguments, interval=0.25):
        command = [self.program, "stream", "-d", str(interval), *map(str, arguments)]
        return Stream(self.start(command, self.env, stdout=subprocess.PIPE))

    def close(self):
        self.leftovers.close()
        for process in self.started:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            with process:
                pass
        reports = [path.read_text() for path in self.folder.glob("sanitizer.*")]
        marks = ("ERROR", "runtime error", "ThreadSanitizer")
        assert not [report for report in reports if any(mark in report for mark in marks)]
