"""What a history costs to keep and to open, and how the cost of reading grows with the input.

It runs in a network namespace of its own, and writes a month of recordings, which take 1.3 GB.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from fleet import FIRST_PORT, server
from rig import (
    BUILD,
    LIVE_SECONDS,
    WARM_UP_SECONDS,
    WARPTOP,
    Command,
    Env,
    cpu_ms,
    family,
    isolate_network,
    print_header,
    print_rows,
    pss_mib,
    simulated,
    sleepers,
    time_one_shots,
    write_scene,
)

sys.path.append(str(BUILD.parent / "tests/program"))
from browser import Browser

START = 1_800_000_000  # of make_recording's time
HOUR = 3600
MONTH_HOURS = 30 * 24
WEEK_HOURS = 7 * 24
DRAWN = "Boolean(document.querySelector('#past .plot')) && !past.innerText.includes('Reading')"
WITH_ORPHANS = """
import contextlib, ctypes, os, resource, subprocess, sys
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
with contextlib.suppress(ChildProcessError):
    while os.wait():
        pass
print(1000 * sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
"""


def stamp(hour: int) -> str:
    return f"{datetime.fromtimestamp(START + hour * HOUR, UTC):%Y-%m-%dT%H:%M:%SZ}"


def write_parts(folder: Path, count: int, seconds: int, processes: int, job_seconds: int) -> str:
    def write(number: int) -> None:
        shape = map(str, [seconds, number * seconds, processes, job_seconds])
        with (folder / f"history.{number + 1:05}.jsonl.gz").open("wb") as file:
            subprocess.run([str(BUILD / "bench/make_recording"), *shape], stdout=file, check=True)

    folder.mkdir()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, range(count)))
    return str(folder)


def keep_history(env: Env, folder: Path) -> None:
    """Side by side, and neither is scraped, which would add the same to both."""
    plain = [WARPTOP, "serve", "--listen", str(FIRST_PORT)]
    keeping = [WARPTOP, "serve", "--listen", str(FIRST_PORT + 1), "--history", str(folder)]
    with server(plain, env, FIRST_PORT) as one, server(keeping, env, FIRST_PORT + 1) as other:
        time.sleep(WARM_UP_SECONDS)
        pids = {"serve": family(one), "serve --history": family(other)}
        before = {name: cpu_ms(pids[name]) for name in pids}
        time.sleep(LIVE_SECONDS)
        costs = {name: (cpu_ms(pids[name]) - before[name]) / LIVE_SECONDS for name in pids}
    print_rows("Serving, CPU", "ms/s", costs, "serve")


def open_last_hour(env: Env, month: str) -> None:
    commands = {
        "that hour alone": [WARPTOP, "report", f"{month}/history.{MONTH_HOURS:05}.jsonl.gz"],
        "in the month": [WARPTOP, "report", month, "--since", stamp(MONTH_HOURS - 1)],
    }
    print_rows("The last hour", "ms", time_one_shots(commands, env, 15), "that hour alone")


def draw_week(env: Env, month: str, folder: Path) -> None:
    """From asking for the page until it has drawn all of the week."""
    command = [WARPTOP, "serve", "--listen", str(FIRST_PORT), "--history", month]
    period = f"since={stamp(MONTH_HOURS - WEEK_HOURS)}&until={stamp(MONTH_HOURS)}"
    times = []
    with server([*command, "--history-size", "2G"], env, FIRST_PORT) as pid:
        browser = Browser(folder, [])
        for _ in range(6):
            browser.call("Page.navigate", url="about:blank")
            began = time.perf_counter()
            browser.open(f"http://127.0.0.1:{FIRST_PORT}/?{period}")
            while not browser.eval(DRAWN):
                time.sleep(0.01)
            times.append(time.perf_counter() - began)
        browser.close()
        print(f"| The page's week, PSS | serve | {pss_mib(family(pid)):.1f} MiB | |")
    figures = {"first": times[0], "warm": statistics.median(times[1:])}
    print_rows("The page's week", "s", figures, "warm")


def cpu_of(command: Command, env: Env) -> float:
    """The median milliseconds of five runs, with those of the sampler that each leaves behind."""
    runs = [
        subprocess.run(
            [sys.executable, "-c", WITH_ORPHANS, *command], env=env, capture_output=True, check=True
        )
        for _ in range(5)
    ]
    return statistics.median(float(run.stdout) for run in runs)


def grow_recordings(env: Env, folder: Path) -> None:
    shapes = {  # files, the seconds of each, processes at once, and a job's seconds
        "300 and 3,000 files": [(300, 5, 32, 0), (3000, 5, 32, 0)],
        "3,200 and 32,000 jobs": [(1, 300, 32, 3), (1, 3000, 32, 3)],
        "300 and 3,000 processes": [(1, 100, 300, 0), (1, 100, 3000, 0)],
        "300 and 3,000 jobs at once": [(1, 100, 300, 100), (1, 100, 3000, 100)],
    }
    for title, sizes in shapes.items():
        small, large = (write_parts(folder / str(size), *size) for size in sizes)
        for command in ("report", "events"):
            costs = {"small": small, "large": large}
            figures = {size: cpu_of([WARPTOP, command, path], env) for size, path in costs.items()}
            print_rows(f"{command}, {title}", "ms", figures, "small")


def grow_processes(env: Env) -> None:
    figures = {}
    for size, count in [("small", 300), ("large", 3000)]:
        with sleepers(count) as pids:
            write_scene(env, pids)
            figures[size] = cpu_of([WARPTOP, "ps"], env)
    print_rows("ps, 300 and 3,000 processes", "ms", figures, "small")


def main() -> None:
    isolate_network()
    with tempfile.TemporaryDirectory() as name:
        env, folder = simulated(name), Path(name)
        print_header()
        grow_processes(env)
        grow_recordings(env, folder)
        with sleepers(32) as pids:
            write_scene(env, pids)
            keep_history(env, folder / "kept")
            month = write_parts(folder / "month", MONTH_HOURS, HOUR, 32, 6 * HOUR)
            open_last_hour(env, month)
            draw_week(env, month, folder)


if __name__ == "__main__":
    main()
