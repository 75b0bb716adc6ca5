"""The real jobs of jobs/, which a test switches from one behaviour to the next as they run.

    job = torchrun(machine)
    job.switch("blocked_loader", culprit=2)
    job.show(SPINNING, SPINNING, IDLE)
    ... job.pids[2], job.line("next_batch") ...
    job.switch("healthy")

Behaviour       Jobs    What happens                                        Marked lines
healthy         both    Light steps of 50 ms                                gpu
heavy           both    Each step takes 0.1 s of CPU                        augment; relax
deadlock        both    Mismatched collectives; the solver's is for good    odd_collective,
                                                                            even_collective
checkpoint      both    Rank 0 writes, and the others wait                  save, barrier
finish_early    both    The culprit ends, or waits in MPI_Finalize          finalize
blocked         solver  The culprit reads a FIFO, and the others spin       read_boundary,
                                                                            allreduce
blocked_loader  train   The culprit's workers read a FIFO                   read_sample,
                                                                            next_batch
sleep, lock,    train   The culprit does that in its own code, and the      its name, backward
loop                    others wait
busy_loader     train   All workers compute for 0.6 s a batch               decode_sample
slow_storage    train   All workers sleep for as long                       fetch_sample
validation      train   Rank 0 works, and the others wait                   validate, barrier
compile         train   Every rank waits for a compiler                     compile
pipeline        train   The culprit's stage is three times as long          send, recv
"""

import atexit
import contextlib
import functools
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from harness import ROOT, children_of, h100, is_running, output_of, until, uses
from mpi import FLAGS, loopback_only

SOURCES = Path(__file__).with_name("jobs")
TRAIN, SERVER, SOLVER = SOURCES / "train.py", SOURCES / "server.py", SOURCES / "solver.c"
TORCH_PYTHON = ROOT / "build/torch/bin/python"
MASTER = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "29500"}

# The readings of a rank's GPU, whose limit is 700 W.
WORKING = {"util": 97, "memory_bus": 45, "power_watts": 610}
SPINNING = {"util": 100, "memory_bus": 0, "power_watts": 125}
UNDERFED = {"util": 20, "memory_bus": 8, "power_watts": 190}
IDLE = {"util": 0, "memory_bus": 0, "power_watts": 115}


def gpu_of(pid, readings, memory_mib=20_000):
    """Without readings, a GPU that the process has not reached or has left."""
    if not readings:
        return h100(memory_bus=0)
    process = uses(pid, memory_mib, readings["util"], memory_bus=readings["memory_bus"])
    return h100(**readings, processes=[process])


def marked_line(source, mark):
    """The number of the line whose comment is "mark: MARK"."""
    lines = enumerate(source.read_text().splitlines(), 1)
    [number] = [number for number, line in lines if f"mark: {mark} " in f"{line} "]
    return number


def run_time(pid):
    """Of the main thread, in nanoseconds."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])


def are_asleep(pids):
    before = list(map(run_time, pids))
    time.sleep(0.2)
    states = {Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] for pid in pids}
    return states <= {"S"} and before == list(map(run_time, pids))


def have_run(pids):
    """Waits until each has had the CPU for long enough to reach the loop that it stays in."""
    goals = {pid: run_time(pid) + 20_000_000 for pid in pids}
    until(lambda: all(run_time(pid) > goal for pid, goal in goals.items()))


def cpu_cgroup():
    """The folder of this process's cgroup for the CPU, and its version."""
    rows = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    for _, controllers, path in rows:
        if "cpu" in controllers.split(","):
            return Path(f"/sys/fs/cgroup/cpu{path}"), 1
    return Path(f"/sys/fs/cgroup{rows[-1][2]}"), 2


class Job:
    """`pids` has the process of each rank, and `launcher` is what started them."""

    def __init__(self, machine, source, size):
        self.machine, self.source, self.ranks = machine, source, list(range(size))
        self.folder = Path(tempfile.mkdtemp()).resolve()  # short, as sockets are made in it
        self.number, self.gate, self.seen = 0, None, set()
        machine.leftovers.callback(self.close)
        self._order("healthy", 0)

    def start(self, *commands, outside=()):
        """Runs the commands side by side in one network. `outside` goes before them all."""
        lines = [shlex.join(map(str, command)) for command in commands]
        script = f"exec {lines[0]}" if len(lines) == 1 else " & ".join([*lines, "wait"])
        env = self.machine.env | {
            "PATH": os.environ["PATH"] + ":/usr/sbin",
            "TMPDIR": str(self.folder),
            "OMP_NUM_THREADS": "1",
            "GLOO_SOCKET_IFNAME": "lo",
            "OMPI_MCA_btl_vader_backing_directory": str(self.folder),
        }
        command = [*loopback_only(), *map(str, outside), "sh", "-c", script]
        with open(self.folder / "output", "w") as output:
            options = {"cwd": self.folder, "stdout": output, "stderr": subprocess.STDOUT}
            self.launcher = self.machine.start(command, env, **options)
        files = [self.folder / f"pid.{rank}" for rank in self.ranks]
        self._until(lambda: all(file.exists() and file.read_text() for file in files))
        self.pids = [int(file.read_text()) for file in files]

    def output(self):
        return (self.folder / "output").read_text()

    def line(self, mark):
        return marked_line(self.source, mark)

    def workers(self, rank):
        return children_of(self.pids[rank])

    def processes(self):
        """All of them, even orphans: nothing else works in the job's folder."""
        found = []
        for link in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (link / "cwd").readlink() == self.folder:
                    found.append(int(link.name))
        self.seen.update(found)
        return found

    def show(self, *readings, **settings):
        """Gives the first ranks a GPU each. None is for a rank that is not on its GPU."""
        self.machine.show(*map(gpu_of, self.pids, readings), **settings)

    def switch(self, behaviour, culprit=None):
        """Ends the last behaviour, and returns once every rank is in this one.

        The culprit is by default the last rank.
        """
        culprit = self.ranks[-1] if culprit is None else culprit
        self._order(behaviour, culprit)
        if behaviour == "finish_early":
            self.ranks.remove(culprit)
        self._await("began", self.ranks)
        self._settle(behaviour, self.pids[culprit])

    def admit(self, rank):
        """Lets a late rank go on. With the last one, training begins."""
        (self.folder / f"late.{rank}").unlink()
        if not any(self.folder.glob("late.*")):
            self._await("stepped", self.ranks)

    def pause_launcher(self):
        """So that it cannot end the other ranks when one dies."""
        for pid in set(self.processes()) - set(self.pids):
            os.kill(pid, signal.SIGSTOP)

    def kill(self, rank):
        self.processes()  # while they can still be seen
        os.kill(self.pids[rank], signal.SIGKILL)
        until(lambda: not is_running(self.pids[rank]))

    @contextlib.contextmanager
    def quota(self, cores):
        """Limits the whole job to that much CPU, in a cgroup of its own."""
        parent, version = cpu_cgroup()
        group, microseconds = parent / f"warptop-{self.folder.name}", round(cores * 100_000)
        with contextlib.ExitStack() as undo:
            try:
                group.mkdir()
                undo.callback(group.rmdir)
                limit = group / ("cpu.cfs_quota_us" if version == 1 else "cpu.max")
                limit.write_text(str(microseconds))
            except OSError as error:
                pytest.skip(f"this machine allows no cgroup with a CPU quota: {error}")
            undo.callback(self._move_to, parent)
            self._move_to(group)
            yield

    @contextlib.contextmanager
    def one_core(self):
        cores = os.sched_getaffinity(0)
        self._bind({min(cores)})
        try:
            yield
        finally:
            self._bind(cores)

    def close(self):
        def all_gone():
            pids = self.processes()
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not pids

        until(all_gone)
        for pid in self.seen:  # OpenMP's library leaves these when it is killed
            for file in Path("/dev/shm").glob(f"__KMP_REGISTERED_LIB_{pid}_*"):
                file.unlink()
        os.close(self.gate)
        shutil.rmtree(self.folder)

    def _order(self, behaviour, culprit):
        """The new order is there before the last one's gate opens, so no rank repeats that."""
        last, last_gate, draft = self.number, self.gate, self.folder / "draft"
        self.number += 1
        os.mkfifo(self.folder / f"gate.{self.number}")
        self.gate = os.open(self.folder / f"gate.{self.number}", os.O_RDWR)
        draft.write_text(f"{self.number} {behaviour} {culprit}")
        draft.replace(self.folder / "order")
        if last:
            draft.touch()
            draft.replace(self.folder / f"gate.{last}")
            os.close(last_gate)

    def _until(self, condition):
        def holds():
            assert self.launcher.poll() is None, self.output()
            return condition()

        until(holds, self.output)

    def _await(self, event, ranks):
        files = [self.folder / f"{event}.{self.number}.{rank}" for rank in ranks]
        self._until(lambda: all(file.exists() for file in files))

    def _settle(self, behaviour, culprit):
        everyone = [self.pids[rank] for rank in self.ranks]
        others = [pid for pid in everyone if pid != culprit]
        wait = have_run if self.source == SOLVER else self._await_sleep
        match behaviour:
            case "blocked":
                self._await_sleep([culprit])
                have_run(others)
            case "blocked_loader" | "sleep" | "lock":
                self._await_sleep(everyone + children_of(culprit))
            case "loop":
                have_run([culprit])
                self._await_sleep(others)
            case "deadlock":
                wait(everyone)
            case "checkpoint" | "validation":
                self._await("stepped", [0])
                wait(everyone[1:])
            case "compile":
                self._until(lambda: all(any(map(children_of, children_of(p))) for p in everyone))
            case "finish_early" if self.source == TRAIN:
                self._await("stepped", self.ranks)
                self._until(lambda: not is_running(culprit))
            case _:
                self._await("stepped", self.ranks)

    def _await_sleep(self, pids):
        self._until(lambda: are_asleep(pids))

    def _move_to(self, group):
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                (group / "cgroup.procs").write_text(str(pid))

    def _bind(self, cores):
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError, FileNotFoundError):
                for thread in os.listdir(f"/proc/{pid}/task"):
                    os.sched_setaffinity(int(thread), cores)


def train(machine, size, commands, late=(), outside=()):
    """Returns once it trains. With `late` ranks, which load weights until admitted, sooner."""
    job = Job(machine, TRAIN, size)
    for rank in late:
        (job.folder / f"late.{rank}").touch()
    job.start(*commands, outside=outside)
    if not late:
        job.switch("healthy")
    return job


def torchrun(machine, ranks=3, nodes=1, **options):
    """Each node has its own agent and that many ranks. To see one node, show only its ranks."""
    agent = [TORCH_PYTHON, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    agent += [f"--{name.lower()}={value}" for name, value in MASTER.items()]
    agents = [[*agent, f"--nnodes={nodes}", f"--node-rank={node}", TRAIN] for node in range(nodes)]
    return train(machine, ranks * nodes, agents, **options)


def ranks_by_hand(machine, ranks=3, **options):
    """No agent ends the others when a rank dies, but gloo does once its sockets close.

    They stay if it is killed in "blocked_loader", as its workers then keep those open.
    """
    common = [f"{name}={value}" for name, value in (MASTER | {"WORLD_SIZE": ranks}).items()]
    commands = [
        ["env", *common, f"RANK={rank}", f"LOCAL_RANK={rank}", TORCH_PYTHON, TRAIN]
        for rank in range(ranks)
    ]
    return train(machine, ranks, commands, **options)


def lone_script(machine, **options):
    return train(machine, 1, [[TORCH_PYTHON, TRAIN]], **options)


def server(machine):
    job = Job(machine, SERVER, 1)
    job.start([sys.executable, SERVER])
    until(lambda: are_asleep(job.pids))
    return job


@functools.cache
def solver(flavour):
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    output_of(f"mpicc.{flavour}", "-O2", "-g", SOLVER, "-o", f"{folder}/solver")
    return f"{folder}/solver"


def mpirun(machine, flavour, ranks=3, outside=()):
    """`flavour` is "openmpi" or "mpich", and there are at most four ranks."""
    flags = [*FLAGS[flavour], "--bind-to", "none", "-n", ranks]
    job = Job(machine, SOLVER, ranks)
    job.start([f"mpirun.{flavour}", *flags, solver(flavour)], outside=outside)
    job.switch("healthy")
    return job
