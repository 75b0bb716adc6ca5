"""Prints warptop's own functions that the live view runs, for cmake/link_order.cmake."""

import re
import subprocess
import tempfile
import textwrap
import time
from pathlib import Path

from rig import BUILD, WARPTOP, live_view, simulated, sleepers, write_scene

SECONDS = 40


def own_functions() -> set[str]:
    objects = map(str, BUILD.glob("CMakeFiles/warptop*.dir/src/**/*.o"))
    symbols = subprocess.check_output(["nm", "--defined-only", *objects], text=True)
    return set(re.findall(r"(?m)^\w+ [tT] (\S+)$", symbols))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sleepers(32) as pids:
        env = simulated(folder)
        write_scene(env, pids)
        options = ["--tool=callgrind", "--dump-every-bb=20000"]  # as it ends without a last dump
        command = ["valgrind", *options, f"--callgrind-out-file={folder}/calls.%p", WARPTOP]
        with live_view(command, env):
            time.sleep(SECONDS)
        time.sleep(1)
        dumps = "".join(path.read_text() for path in Path(folder).glob("calls.*"))
    called = set(re.findall(r"(?m)^c?fn=\(\d+\) ([\w.]+)", dumps))
    print(textwrap.fill(" ".join(sorted(called & own_functions())), 100))


if __name__ == "__main__":
    main()
