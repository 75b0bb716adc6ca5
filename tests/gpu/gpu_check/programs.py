"""Runs other programs within the check's time, even where the driver hangs them for good."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import IO, Callable, NamedTuple

from .results import Failure, Unjudged

PATIENCE = 40.0  # seconds; without persistence mode, starting the driver takes 3 s for each GPU


class Output(NamedTuple):
    code: int
    text: str
    errors: str


def read(file: IO[bytes]) -> str:
    """Leaves the offset alone, as the program that writes the file shares it."""
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), size, 0).decode(errors="replace")


class Program:
    """A running program. Its output goes to files, so that nothing waits on a pipe."""

    def __init__(self, command: list[str], env: dict[str, str], deadline: float) -> None:
        self.name, self.deadline = Path(command[0]).name, deadline
        self.files = [tempfile.TemporaryFile() for _ in range(2)]  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.PIPE,
            stdout=self.files[0],
            stderr=self.files[1],
            start_new_session=True,
        )
        self.pid = self.process.pid

    def _wait(self, condition: Callable[[], object], seconds: float) -> None:
        end = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > min(end, self.deadline):
                self.kill()
                if end > self.deadline:
                    raise Unjudged("the check's time ran out")
                raise Failure(f"{self.name} gave no answer in {seconds:.0f} s")
            time.sleep(0.001 if end - time.monotonic() > seconds - 1 else 0.02)

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def output(self) -> Output:
        return Output(self.process.returncode, *map(read, self.files))

    def wait_for(self, pattern: str) -> str:
        """Returns the first match in what the program prints, which it must live to print."""

        def match() -> re.Match[str] | None:
            return re.search(pattern, "".join(map(read, self.files)))

        self._wait(lambda: self.has_ended() or match(), PATIENCE)
        found = match()
        if not found:
            raise self._early_end()
        return found.group()

    def require_running(self) -> None:
        if self.has_ended():
            raise self._early_end()

    def _early_end(self) -> Failure:
        code = self.process.returncode
        return Failure(f"{self.name} ended early, with code {code}", self.output().errors)

    def finish(self, seconds: float = PATIENCE) -> Output:
        """Closes its stdin, and waits for its end."""
        assert self.process.stdin
        self.process.stdin.close()
        self._wait(self.has_ended, seconds)
        return self.output()

    def kill(self) -> None:
        """Does not wait, as a process that is stuck in the driver never ends."""
        if not self.has_ended():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)


class Programs:
    def __init__(self, kit: Path, seconds: float) -> None:
        self.warptop, self.load = str(kit / "warptop"), str(kit / "gpu_load")
        self.launches = str(kit / "gpu_launches")
        self.deadline = time.monotonic() + seconds
        self.started: list[Program] = []
        self.env = {**os.environ, "PYTHONPATH": str(kit / "python"), "PYTHONDONTWRITEBYTECODE": "1"}
        self.env.pop("WARPTOP_LIBRARY", None)

    def start(self, *command: object, device: str | None = None, **variables: str) -> Program:
        """`device` has the UUIDs of those that CUDA is to show."""
        if time.monotonic() > self.deadline:
            raise Unjudged("the check's time ran out")
        env = {**self.env, **variables, **({"CUDA_VISIBLE_DEVICES": device} if device else {})}
        self.started.append(Program([str(word) for word in command], env, self.deadline))
        return self.started[-1]

    def run(self, *command: object) -> Output:
        return self.start(*command).finish()

    def kill_all(self) -> None:
        for program in self.started:
            program.kill()
            for file in program.files:
                file.close()
        self.started.clear()
