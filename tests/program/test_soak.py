"""Memory and descriptors stay flat while processes come and go, with time running 20 times as fast.

`make soak` takes 500,000 samples in each command; `make test` takes a few thousand.
"""

import collections
import contextlib
import fcntl
import http.client
import itertools
import os
import re
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest
from harness import PATIENCE, children_of, h100, uses
from servers import Server

pytestmark = pytest.mark.unsanitized  # its memory would never be flat

SAMPLES = int(os.environ.get("WARPTOP_SOAK_SAMPLES", "8000"))
SLACK_KIB = 256
FILLING_KIB = 768 * (SAMPLES < 100_000)  # a short run ends before the live view's past is full


def footprint(pid):
    """KiB of private memory, and open descriptors, with the sampler's."""
    folders = [Path(f"/proc/{member}") for member in [pid, *children_of(pid)]]
    assert len(folders) == 2
    sizes = [re.search(r"RssAnon:\s+(\d+)", (folder / "status").read_text()) for folder in folders]
    return sum(int(size[1]) for size in sizes), sum(
        len(os.listdir(folder / "fd")) for folder in folders
    )


def churn(machine):
    """With each step a process ends, and one of a new job takes its place."""
    alive = collections.deque()
    for number in itertools.count():
        env = {
            "SLURM_JOB_ID": str(number // 4),
            "SLURM_PROCID": str(number % 4),
            "SLURM_STEP_ID": "0",
        }
        alive.append(
            subprocess.Popen(
                [f"python train.py --seed {number}"], executable="/bin/cat", stdin=-1, env=env
            )
        )
        if len(alive) > 8:
            alive.popleft().communicate()
        use = [uses(process, 2000, {"between": [0, 40]}) for process in alive]
        instance = {"uuid": f"MIG-{number // 50}", "memory_total_mib": 9984, "processes": use[6:]}
        busy = h100(
            util={"between": [0, 100]}, throttle=0x40 * (number % 20 < 10), processes=use[:6]
        )
        machine.show(busy, h100(mig=[instance]), log_only="nvmlDeviceGetUtilizationRates")
        try:
            yield
        except GeneratorExit:
            for process in alive:
                process.communicate()
            raise


def start_live_view(machine):
    terminal, its_end = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    env = machine.env | {"TERM": "xterm-256color"}
    view = machine.start([machine.program, "-d", "0.01"], env, stdin=its_end, stdout=its_end)
    machine.start(["/bin/cat"], stdin=terminal, stdout=-3, stderr=-3)
    machine.leftovers.callback(os.close, terminal)
    os.close(its_end)
    keys = itertools.cycle("tJJt!!\r\tz[N]]]]Z")
    return view, lambda: os.write(terminal, next(keys).encode())


def start_record(machine):
    command = [
        machine.program,
        "record",
        "-o",
        "r.jsonl.gz",
        "-d",
        "0.01",
        "--rotate-size",
        "64K",
        "--keep",
        "2",
    ]
    return machine.start(command, machine.env, cwd=machine.folder), lambda: None


def start_serve(machine):
    server = Server(machine, "-d", 0.01, "--show-commands")
    routes = itertools.cycle(
        ["/metrics", "/api/snapshot", "/api/history", "/api/stream", "/nothing"]
    )

    def visit():
        with contextlib.closing(http.client.HTTPConnection(*server.address)) as connection:
            connection.request("GET", next(routes), headers={"Accept-Encoding": "gzip"})
            with contextlib.suppress(ConnectionError):  # its deadlines run fast too
                connection.getresponse().read(100)

    return server.process, visit


@pytest.mark.parametrize("start", [start_live_view, start_record, start_serve])
def test_memory_and_descriptors_stay_flat(machine, start):
    machine.env |= {
        "LD_PRELOAD": str(machine.build / "sim/libfast_time.so"),
        "WARPTOP_SIM_SPEED": "20",
    }
    machine.log.touch()
    with contextlib.closing(churn(machine)) as steps, machine.log.open() as log:
        next(steps)
        process, disturb = start(machine)
        calls, rounds, moved_at = 0, 0, time.monotonic()
        quarters = [[], [], [], []]
        while (samples := calls // 2) < SAMPLES:
            next(steps)
            rounds += 1
            time.sleep(0.02)
            if fresh := log.read().count("\n"):
                calls, moved_at = calls + fresh, time.monotonic()
                disturb()
            assert time.monotonic() - moved_at < PATIENCE
            if samples and rounds % 5 == 0:
                quarters[4 * samples // SAMPLES].append(footprint(process.pid))

    early, late = ([max(values) for values in zip(*quarter)] for quarter in quarters[1::2])
    print(f"{samples} samples, {rounds} processes; KiB and descriptors {early}, then {late}")
    assert late[0] <= early[0] + SLACK_KIB + FILLING_KIB * (start is start_live_view)
    assert late[1] <= early[1] + 4  # a process's first round, a peek or a request may be under way
