"""What `why` costs beside py-spy on real PyTorch ranks, and what `run --why` costs its job.

It runs in a network namespace of its own, with nothing but loopback.
"""

import contextlib
import ctypes
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from rig import (
    BUILD,
    GPUS,
    PEERS,
    WARPTOP,
    Command,
    Env,
    cpu_ms,
    family,
    isolate_network,
    print_rows,
    simulated,
    sleepers,
    write_scene,
)

PY_SPY = str(PEERS / "py-spy")
TRAIN = BUILD.parent / "tests/program/jobs/train.py"
WINDOW, INTERVAL = 5, 0.5  # why's own, in seconds
ROUNDS = 3
RUN_PAIRS, RUN_SECONDS = 40, 1.5
SLICE_PAIRS, SLICE_SECONDS = 200, 0.1
LONG_RUN_SECONDS = 30
WATCHED = [WARPTOP, "run", "--why", "-q", "--"]
PR_SET_CHILD_SUBREAPER = 36

# For each line of its stdin it times that many steps, each 30 calls deep.
JOB = """
import os, sys, time
def step(depth):
    return step(depth - 1) if depth else sum(i * i for i in range(2000))
print(os.getpid(), flush=True)
for steps in sys.stdin:
    cpu, wall = time.process_time(), time.perf_counter()
    for _ in range(int(steps)):
        step(30)
    print(time.process_time() - cpu, time.perf_counter() - wall, flush=True)
"""


class Times(NamedTuple):
    cpu: float  # seconds
    wall: float


class Job(NamedTuple):
    compute: Callable[[int], Times]
    watchers: list[int]  # warptop's processes


@contextlib.contextmanager
def training(folder: Path, env: Env) -> Iterator[list[int]]:
    """A healthy torchrun job with two loader workers a rank. Gives its ranks' pids."""
    (folder / "order").write_text("1 healthy 0")
    command = [str(BUILD / "torch/bin/python"), "-m", "torch.distributed.run"]
    command += [f"--nproc-per-node={GPUS}", "--master-addr=127.0.0.1", str(TRAIN)]
    env = env | {"TMPDIR": str(folder), "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    with subprocess.Popen(command, env=env, cwd=folder, stderr=subprocess.DEVNULL) as agent:
        try:
            while len(list(folder.glob("stepped.*"))) < GPUS:
                if agent.poll() is not None:
                    raise RuntimeError(f"torchrun ended with {agent.returncode}")
                time.sleep(0.1)
            yield [int((folder / f"pid.{rank}").read_text()) for rank in range(GPUS)]
        finally:
            agent.terminate()


def start(command: Command, env: Env) -> int:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    return os.posix_spawn(command[0], command, env, file_actions=quiet)


def cpu_ms_at_exit(pid: int) -> float:
    _, status, usage = os.wait4(pid, 0)
    if os.WIFEXITED(status) and os.WEXITSTATUS(status):
        raise RuntimeError(f"a measured program ended with {os.WEXITSTATUS(status)}")
    return 1000 * (usage.ru_utime + usage.ru_stime)


def cost_of_why(env: Env) -> float:
    pid = start([WARPTOP, "why"], env)
    time.sleep(WINDOW / 2)
    _, sampler = family(pid)
    cost = cpu_ms_at_exit(pid)
    with contextlib.suppress(ChildProcessError):  # if warptop waited for it, it is counted
        cost += cpu_ms_at_exit(sampler)
    return cost


def count_samples(env: Env, ranks: list[int]) -> Counter[int]:
    """The stacks that why's sampler reads of each process in why's time."""
    snapshots = str(round(WINDOW / INTERVAL) + 1)
    command = [WARPTOP, "stream", "--stacks", "-d", str(INTERVAL), "-c", snapshots]
    pids = " ".join(map(str, ranks))
    counts: Counter[int] = Counter()
    for line in subprocess.check_output(command, env=env, input=pids, text=True).splitlines():
        for stack in json.loads(line).get("stacks", []):
            counts[stack["pid"]] += 0 if stack["unread_reason"] else stack["sample_count"]
    return counts


def cost_of_dumps(env: Env, counts: dict[int, int]) -> float:
    dumps = [[PY_SPY, "dump", "-p", str(pid)] for pid in counts for _ in range(counts[pid])]
    return sum(cpu_ms_at_exit(start(dump, env)) for dump in dumps)


def cost_of_recording(env: Env, counts: dict[int, int]) -> float:
    record = [PY_SPY, "record", "--nonblocking", "--idle", "-f", "raw", "-o", os.devnull]
    commands = [
        [*record, "-d", str(WINDOW), "-r", str(round(count / WINDOW)), "-p", str(pid)]
        for pid, count in counts.items()
    ]
    return sum(map(cpu_ms_at_exit, [start(command, env) for command in commands]))


def compare_with_py_spy(folder: Path, env: Env) -> None:
    """py-spy reads only the ranks, though warptop reads their workers too."""
    with training(folder, env) as ranks:
        write_scene(env, ranks)
        for _ in range(ROUNDS):
            counts = count_samples(env, ranks)
            of_ranks = {pid: counts[pid] for pid in ranks}
            samples = sum(of_ranks.values())
            costs = {
                "why": cost_of_why(env),
                "py-spy dump": cost_of_dumps(env, of_ranks),
                "py-spy record": cost_of_recording(env, of_ranks),
            }
            title = f"{samples} samples of ranks, and {counts.total() - samples} of workers"
            for base in ("py-spy dump", "py-spy record"):
                print_rows(title, "ms", {name: costs[name] for name in ("why", base)}, base)


@contextlib.contextmanager
def cpu_bound_job(prefix: Command, env: Env, others: list[int]) -> Iterator[Job]:
    command = [*prefix, sys.executable, "-c", JOB]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as process:
        assert process.stdout
        read_line = process.stdout.readline

        def compute(steps: int) -> Times:
            print(steps, file=process.stdin, flush=True)
            return Times(*map(float, read_line().split()))

        job = int(read_line())
        write_scene(env, [job, *others])
        yield Job(compute, [pid for pid in family(process.pid) if pid != job])


def print_slowdown(title: str, measure: Callable[[bool], Times], count: int) -> None:
    """Of pairs in alternating order: the median, and its 95% confidence interval."""
    orders = [(False, True) if pair % 2 else (True, False) for pair in range(count)]
    pairs = [{is_watched: measure(is_watched) for is_watched in order} for order in orders]
    outside = int(count / 2 - 0.98 * count**0.5)
    for column, clock in enumerate(["CPU", "wall"]):
        percents = sorted(100 * (pair[True][column] / pair[False][column] - 1) for pair in pairs)
        bounds = f"{percents[outside]:+.2f}% to {percents[-1 - outside]:+.2f}%"
        median = statistics.median(percents)
        print(f"| {title}, {clock} time | run --why | {median:+.2f}% | {bounds} |", flush=True)


def compare_runs(env: Env, others: list[int], steps: int) -> None:
    def measure(is_watched: bool) -> Times:
        with cpu_bound_job(WATCHED if is_watched else [], env, others) as job:
            return job.compute(steps)

    print_slowdown("Separate runs", measure, RUN_PAIRS)


def compare_slices(job: Job, steps: int) -> None:
    """One job, with the sampler stopped for half of its slices, as the machine's speed drifts."""
    [sampler] = [pid for pid in job.watchers if os.getsid(pid) == pid]

    def measure(is_watched: bool) -> Times:
        os.kill(sampler, signal.SIGCONT if is_watched else signal.SIGSTOP)
        return job.compute(steps)

    try:
        print_slowdown("Slices of one run", measure, SLICE_PAIRS)
    finally:
        os.kill(sampler, signal.SIGCONT)


def measure_slowdown(env: Env, others: list[int]) -> None:
    write_scene(env, others)
    with cpu_bound_job(WATCHED, env, others) as job:
        steps_a_second = 5000 / job.compute(5000).cpu
        compare_slices(job, round(SLICE_SECONDS * steps_a_second))
        before = cpu_ms(job.watchers)
        seconds = job.compute(round(LONG_RUN_SECONDS * steps_a_second)).cpu
        percent = 100 * (cpu_ms(job.watchers) - before) / (1000 * seconds)
        print(f"| warptop's CPU, of the job's | run --why | {percent:.2f}% | |", flush=True)
    compare_runs(env, others, round(RUN_SECONDS * steps_a_second))


def main() -> None:
    isolate_network()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # samplers outlive their warptop
    print("\nSimulated driver, 8 GPUs.\n")
    print("| Measure | Program | Figure | Ratio, or bounds |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        env = simulated(folder) | {"PYTHONHASHSEED": "0"}
        compare_with_py_spy(Path(folder), env)
        with sleepers(31) as others:
            measure_slowdown(env, others)


if __name__ == "__main__":
    main()
