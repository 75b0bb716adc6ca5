"""The command line of `check`."""

from __future__ import annotations

import argparse
import json
import os
import platform
import shutil
import signal
import sys
from pathlib import Path

from . import stages
from .observation import Bench, Object, probe
from .programs import Programs
from .results import FAILED, Verdict
from .smi import Smi
from .target import NoGpu, choose

TIME_LIMIT = 280  # seconds
EXIT_FAILED, EXIT_NO_GPU, EXIT_INTERRUPTED = 1, 3, 130


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="check",
        description="Checks warptop on this machine's GPU, against nvidia-smi and loads of known "
        "shape. It takes under five minutes, and changes no setting.",
    )
    add = parser.add_argument
    add("--gpu", type=int, metavar="INDEX", help="load this GPU (default: the first free one)")
    add(
        "-o",
        "--output",
        type=Path,
        default=os.environ.get("OUT") or ".",
        metavar="FOLDER",
        help="where to leave the archive (default: $OUT, or here)",
    )
    add("--kernels", action="store_true", help="check kernel tracing instead of the readings")
    add(
        "--only",
        nargs="+",
        choices=[*stages.NAMES, *stages.TRACED],
        metavar="STAGE",
        help=f"some of: {', '.join(stages.NAMES)}; or for tracing: {', '.join(stages.TRACED)}",
    )
    add("--python", default=sys.executable, metavar="PATH", help="a Python that has PyTorch")
    add("--graph-records", type=int, default=30_000_000, metavar="N", help="default 30 million")
    add("--seconds", type=float, default=8, help="how long each load is watched (default 8)")
    options = parser.parse_args()
    options.only = options.only or (stages.TRACED if options.kernels else stages.NAMES)
    if options.graph_records < 1:
        parser.error("--graph-records must be at least 1")
    if not 1 <= options.seconds <= 20:
        parser.error("--seconds must be from 1 to 20")
    try:
        options.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make {options.output}: {error.strerror}")
    if not os.access(options.output, os.W_OK):
        parser.error(f"cannot write to {options.output}; name another folder with -o")
    return options


def require_nvidia_smi() -> None:
    path = shutil.which("nvidia-smi")
    if not path:
        raise NoGpu("nvidia-smi is not on the PATH")
    if Path(path).resolve().name == "warptop":
        raise NoGpu(f"{path} is a link to warptop; put NVIDIA's own first on the PATH")


def first_snapshot(programs: Programs) -> Object:
    """An empty one where warptop cannot read the GPUs, which each stage then reports."""
    try:
        return dict(json.loads(programs.run(programs.warptop, "status", "--json").text))
    except (Verdict, ValueError):
        return {"host": {"driver_version": None, "pid_notice": None}, "gpus": [], "processes": []}


def describe(programs: Programs, snapshot: Object) -> Object:
    try:
        is_simulated = probe(programs, 1)["simulated"]
    except Verdict:  # each stage reports that
        is_simulated = None
    return {
        "warptop": programs.run(programs.warptop, "--version").text.strip(),
        "driver": snapshot["host"]["driver_version"],
        "simulated": is_simulated,
        "gpus": [gpu["name"] for gpu in snapshot["gpus"]],
        "linux": ".".join(platform.release().split(".")[:2]),
        "machine": platform.machine(),
        "python": platform.python_version(),
        "foreign_pids": snapshot["host"]["pid_notice"] is not None,
    }


def prepare(programs: Programs, options: argparse.Namespace) -> tuple[stages.Stages, Object]:
    require_nvidia_smi()
    smi = Smi(programs)
    target, refusal = choose(programs, smi, options.gpu)
    snapshot = first_snapshot(programs)
    others = {row["pid"] for row in snapshot["processes"]}
    about = {**describe(programs, snapshot), "target": target.position}
    bench = Bench(
        programs, smi, target, options.seconds, others, options.python, options.graph_records
    )
    return stages.Stages(bench, refusal), about


def heading(about: Object) -> str:
    driver = f"{'a SIMULATED ' if about['simulated'] else ''}driver {about['driver']}"
    gpus = ", ".join(dict.fromkeys(str(name) for name in about["gpus"]))
    return f"{about['warptop']} on {gpus} with {driver}; loads go to GPU {about['target']}"


def conclude(check: stages.Stages, about: Object, folder: Path) -> None:
    times = [f"time: {name}: {ms} ms" for name, ms in check.milliseconds.items()]
    ending = [*times, check.results.tally()]
    check.archive.add_lines("results.txt", [heading(about), *map(str, check.results.all), *ending])
    check.archive.add_json("results.json", check.summary(about))
    path = check.archive.write(folder)
    print(*ending, f"The results, which name no host, user or command, are in {path}", sep="\n")


def main(kit: str) -> int:
    options = parse()
    programs, lasting = Programs(Path(kit), TIME_LIMIT), Programs(Path(kit), TIME_LIMIT)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    try:
        # Without persistence mode, every program would otherwise start the GPUs afresh.
        lasting.start(lasting.warptop, "stream", "-d", TIME_LIMIT, "-c", 2)
        check, about = prepare(programs, options)
        print(heading(about), flush=True)
        try:
            for name in options.only:
                check.run(name)
        finally:
            conclude(check, about, options.output)
    except (NoGpu, Verdict) as error:
        print(f"check did not run: {error}", file=sys.stderr)
        return EXIT_NO_GPU
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    finally:
        programs.kill_all()
        lasting.kill_all()
    return EXIT_FAILED if check.results.count(FAILED) else 0
