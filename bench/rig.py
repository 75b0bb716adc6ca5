"""What the benchmarks share: a simulated machine, and ways to measure a program on it."""

import contextlib
import fcntl
import json
import os
import signal
import statistics
import struct
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

BUILD = Path(__file__).resolve().parent.parent / "build"
PEERS = Path(sys.executable).parent
WARPTOP = str(BUILD / "warptop")
GPUS = 8
WARM_UP_SECONDS = 6
LIVE_SECONDS = 30

Command = list[str]
Env = dict[str, str]


class LiveCost(NamedTuple):
    cpu_ms: float  # per second
    pss_mib: float


@contextlib.contextmanager
def sleepers(count: int, job_size: int = GPUS) -> Iterator[list[int]]:
    """Real processes that look like the ranks of MPI jobs."""
    processes = []
    reader, writer = os.pipe()
    for i in range(count):
        env = {"OMPI_COMM_WORLD_RANK": str(i % job_size), "PMIX_NAMESPACE": str(i // job_size)}
        title = f"python train.py --seed {i // job_size}"
        processes.append(subprocess.Popen([title], executable="/bin/cat", stdin=reader, env=env))
    try:
        yield [process.pid for process in processes]
    finally:
        os.close(writer)
        os.close(reader)
        for process in processes:
            process.wait()


@contextlib.contextmanager
def kept_awake(pids: list[int]) -> Iterator[None]:
    """Makes sleepers run between any two samples, as working processes do."""
    is_over = threading.Event()

    def wake() -> None:
        while not is_over.wait(0.4):
            for number in (signal.SIGSTOP, signal.SIGCONT):
                for pid in pids:
                    os.kill(pid, number)

    waker = threading.Thread(target=wake)
    waker.start()
    try:
        yield
    finally:
        is_over.set()
        waker.join()


def write_scene(env: Env, pids: list[int], host: int = 0, **settings: Any) -> None:
    """Without pids, the GPUs are idle."""
    idle = {"util": 0, "memory_bus": 0, "sm_clock": 345, "throttle": 1, "gpm": {"sm_activity": 0}}

    def between(low: int, high: int) -> dict[str, list[int]]:
        return {"between": [low, high]}

    def gpu(index: int) -> dict[str, Any]:
        return {
            "name": "NVIDIA H100 80GB HBM3",
            "uuid": f"GPU-5e{host:04x}{index:02x}-0000-4000-8000-000000000000",
            "util": between(60, 100),
            "memory_bus": between(20, 60),
            "memory_total_mib": 81559,
            "memory_reserved_mib": 480,
            "temperature": between(60, 70),
            "power_watts": between(400, 690),
            "power_limit_watts": 700,
            "sm_clock": between(1800, 1980),
            "sm_clock_max": 1980,
            "graphics_clock": 1980,
            "graphics_clock_max": 1980,
            "memory_clock": 2619,
            "throttle": 0,
            "pstate": 0,
            "encoder": 0,
            "decoder": 0,
            "ecc_uncorrected": 0,
            "pcie_generation": 5,
            "pcie_width": 16,
            "pcie_rx_kb": between(0, 9999),
            "pcie_tx_kb": 700,
            "gpm": {"sm_activity": between(40, 90), "tensor": between(20, 60)},
            "processes": [
                {
                    "pid": pid,
                    "memory_mib": 1500,
                    "sm": between(10, 25),
                    "memory_bus": between(5, 15),
                }
                for pid in pids[index::GPUS]
            ],
        }

    draft = Path(env["WARPTOP_SIM_SCENE"] + ".draft")
    draft.write_text(
        json.dumps({"gpus": [gpu(i) | ({} if pids else idle) for i in range(GPUS)], **settings})
    )
    draft.replace(env["WARPTOP_SIM_SCENE"])


def time_one_shots(commands: dict[str, Command], env: Env, runs: int) -> dict[str, float]:
    """Median milliseconds from start to exit, with the commands taking turns."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            began = time.perf_counter()
            subprocess.run(
                command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
            )
            times[name].append((time.perf_counter() - began) * 1000)
            time.sleep(0.005)  # so that one's sampler does not die on the next one's time
    return {name: statistics.median(taken) for name, taken in times.items()}


def family(pid: int) -> list[int]:
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True, check=False)
    return [pid, *map(int, found.stdout.split())]


def cpu_ms(pids: list[int]) -> float:
    files = [file for pid in pids for file in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(file.read_text().split()[0]) for file in files) / 1e6


def pss_mib(pids: list[int]) -> float:
    rollups = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids]
    return sum(int(text.partition("\nPss:")[2].split()[0]) for text in rollups) / 1024


def drain(terminal: int) -> None:
    """It answers what a terminal would, since gpustat waits for that."""
    answers = {b"\033[6n": b"\033[1;1R", b"\033[c": b"\033[?62c"}
    with contextlib.suppress(OSError):
        while output := os.read(terminal, 65536):
            for question, answer in answers.items():
                if question in output:
                    os.write(terminal, answer)
    os.close(terminal)


@contextlib.contextmanager
def live_view(command: Command, env: Env) -> Iterator[int]:
    """Runs it on a 160x50 terminal, and gives its pid."""
    terminal, its_end = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    process = subprocess.Popen(command, env=env, stdin=its_end, stdout=its_end, stderr=its_end)
    os.close(its_end)
    threading.Thread(target=drain, args=[terminal], daemon=True).start()
    try:
        time.sleep(0.3)  # so that the next one does not wake at the same moments
        yield process.pid
        if process.poll() is not None:
            raise RuntimeError(f"{command[0]} ended with {process.returncode}")
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()


def measure_live(
    views: dict[str, tuple[Command, Env]], warm_up_seconds: float = WARM_UP_SECONDS
) -> dict[str, LiveCost]:
    """Side by side, so that whatever else the machine does weighs on all of them alike."""
    with contextlib.ExitStack() as running:
        owners = {name: running.enter_context(live_view(*view)) for name, view in views.items()}
        time.sleep(warm_up_seconds)
        pids = {name: family(owner) for name, owner in owners.items()}
        before = {name: cpu_ms(pids[name]) for name in views}
        time.sleep(LIVE_SECONDS)
        return {
            name: LiveCost((cpu_ms(pids[name]) - before[name]) / LIVE_SECONDS, pss_mib(pids[name]))
            for name in views
        }


def isolate_network() -> None:
    """Starts this script again, in a network namespace with nothing but loopback."""
    if sys.argv[1:] != ["isolated"]:
        script = 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@" isolated'
        os.execvp("unshare", ["unshare", "-rn", "sh", "-c", script, "sh", *sys.orig_argv])


def simulated(folder: str) -> Env:
    return {
        "PATH": os.environ["PATH"],
        "HOME": folder,
        "TERM": "xterm-256color",
        "LANG": "C.UTF-8",
        "LD_LIBRARY_PATH": str(BUILD / "sim/580"),
        "WARPTOP_SIM_SCENE": f"{folder}/scene.json",
    }


def print_header() -> None:
    print("\nSimulated driver, 8 GPUs, 32 processes.\n")
    print("| Measure | Program | Figure | Ratio |\n|---|---|---|---|")


def print_rows(title: str, unit: str, figures: dict[str, float], base: str) -> None:
    for name, figure in figures.items():
        print(
            f"| {title} | {name} | {figure:.2f} {unit} | {figure / figures[base]:.2f}x {base} |",
            flush=True,
        )
