"""Builds the programs in tests/stacks, starts them, and reads their stacks."""

import json
import subprocess
from collections import namedtuple
from pathlib import Path

from harness import ROOT, output_of, until

SOURCES = ROOT / "tests/stacks"
COMPILERS = {".c": "cc", ".cpp": "g++", ".f90": "gfortran"}
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}

Frame = namedtuple("Frame", "function file line is_library")


def compiled(machine, source="job.c", *flags, compiler=None, output="job"):
    """The source is named by a relative path, as in most builds."""
    program = machine.folder / output
    program.parent.mkdir(parents=True, exist_ok=True)
    compiler = compiler or COMPILERS[Path(source).suffix]
    output_of(compiler, "-O2", "-pthread", source, "-o", program, *flags, cwd=SOURCES)
    return program


def at(source, mark, function=None):
    """The user's frame at the line that ends with this comment."""
    lines = (SOURCES / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith(f"/* {mark} */")]
    return Frame(function or mark, str(SOURCES / source), number, False)


def start_job(machine, *command, env=None):
    """Returns the process, and the pid that the job printed."""
    process = machine.start(command, env, **PIPES)
    return process, int(process.stdout.readline())


def status_of(pid, key):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(key + ":"))


def yama(machine, scope=1):
    """The settings under which programs are refused as Yama would refuse them."""
    return {
        "LD_PRELOAD": str(machine.build / "tests/stacks/libyama.so"),
        "YAMA_SCOPE": str(scope),
        "ASAN_OPTIONS": machine.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
    }


def own(frames):
    return [frame for frame in frames if not frame.is_library]


def names(frames):
    return [frame.function for frame in frames]


class Reader:
    def __init__(self, machine, pid, *words, env=None, prefix=()):
        command = [*prefix, machine.build / "tests/stacks/read_stacks", str(pid), *words]
        self.process = machine.start(command, machine.env | (env or {}), **PIPES)
        self.latest = None

    def read(self):
        self.process.stdin.write("\n")
        self.latest = json.loads(self.process.stdout.readline())
        for thread in self.latest.get("threads", []):
            thread["frames"] = [Frame(*frame) for frame in thread["frames"]]
        return self.latest

    def until(self, condition):
        return until(lambda: condition(self.read()), lambda: self.latest)

    def main_in(self, function):
        """Waits for the main thread to be within a library called by this function."""

        def frames_if_there(result):
            for thread in result.get("threads", []):
                frames = thread["frames"]
                if thread["is_main"] and function in names(frames) and frames[0].is_library:
                    return frames
            return None

        return self.until(frames_if_there)
