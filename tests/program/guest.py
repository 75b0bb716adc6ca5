"""Ways to run Python that uses the package. Each run has a process, and so samplers, of its own."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
import traceback

import pytest
from harness import PATIENCE, ROOT, children_named, unshare

GUESTS = ROOT / "tests/program/guests"
LOOPBACK_ONLY = ["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"]


def environment(machine):
    folders = [ROOT / "python", ROOT / "examples", GUESTS]
    return machine.env | {
        "PYTHONPATH": os.pathsep.join(map(str, folders)),
        "WARPTOP_LIBRARY": str(machine.build / "libwarptop.so"),
    }


def forked(test):
    """Runs a test, which takes `machine`, in a fork that has the machine's environment."""

    @functools.wraps(test)
    def run(machine, **others):
        verdict = machine.folder / "verdict"
        if not (child := os.fork()):
            try:
                os.setsid()
                signal.alarm(3 * PATIENCE)
                os.chdir(machine.folder)
                os.environ.clear()
                os.environ.update(environment(machine))
                test(machine=machine, **others)
                machine.close()
                verdict.write_text("passed")
            except BaseException:
                verdict.write_text(traceback.format_exc())
            finally:
                os.killpg(0, signal.SIGKILL)
        status = os.waitpid(child, 0)[1]
        outcome = verdict.read_text() if verdict.exists() else f"it died with status {status}"
        if outcome != "passed":
            pytest.fail(outcome, pytrace=False)

    return run


def samplers(pid):
    return children_named(pid, "warptop-sampler")


def run_isolated(machine, script, env=None):
    """Runs a script in guests/ with no network but loopback, and gives the JSON that it saved."""
    command = [*unshare("-n"), *LOOPBACK_ONLY, sys.executable, GUESTS / script]
    log = machine.folder / "output"
    with log.open("w") as output:
        streams = {"stdout": output, "stderr": subprocess.STDOUT, "cwd": machine.folder}
        process = machine.start(command, environment(machine) | (env or {}), **streams)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(10 * PATIENCE)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)  # Ray's agents outlive it by a minute
    assert process.returncode == 0, log.read_text()[-8000:]
    return json.loads((machine.folder / "result.json").read_text())
