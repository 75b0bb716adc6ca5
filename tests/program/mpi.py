"""Real MPI launches, with no network but loopback."""

import os
import subprocess
import tempfile

from harness import unshare, until

FLAGS = {
    "openmpi": ["--allow-run-as-root", "--oversubscribe", "-H", "127.0.0.1:4"],
    "mpich": ["-hosts", "127.0.0.1", "-launcher", "fork", "-localhost", "127.0.0.1"],
}


def loopback_only():
    """What goes before a command to give it a network of its own."""
    return [*unshare("-n"), "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def launch_mpi(machine, flavour, outside=(), inside=()):
    """Runs four ranks until a file called "stop" appears; returns the launcher and their pids.

    `outside` goes before mpirun, and `inside` before each rank.
    """
    rank = "echo $$ > rank${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; until [ -e stop ]; do sleep .1; done"
    short = machine.leftovers.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    env = machine.env | {"PATH": os.environ["PATH"] + ":/usr/sbin", "TMPDIR": short}
    mpirun = [f"mpirun.{flavour}", *FLAGS[flavour], "-n", "4"]
    command = [*loopback_only(), *outside, *mpirun, *inside, "sh", "-c", rank]
    launcher = machine.start(command, env, cwd=machine.folder, stderr=subprocess.PIPE)
    machine.leftovers.callback((machine.folder / "stop").touch)  # ranks have groups of their own

    files = [machine.folder / f"rank{rank}" for rank in range(4)]
    until(lambda: all(file.exists() and file.read_text() for file in files))
    return launcher, [int(file.read_text()) for file in files]
