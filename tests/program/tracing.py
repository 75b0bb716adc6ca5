"""Runs a CUDA job under `warptop run --kernels`."""

import json

from harness import PATIENCE, unshare, until

KEYS = [
    "kernels",
    "kernel_seconds",
    "communication_seconds",
    "copied_to_device_bytes",
    "copied_to_host_bytes",
    "kernel_records_dropped",
]


def after_mounting(line):
    """A prefix that runs a command in a mount namespace of its own."""
    return [*unshare("-m"), "sh", "-c", f'{line} && exec "$@"', "sh"]


def without_toolkit():
    """A prefix that hides this machine's own CUPTI."""
    toolkit = "{ [ ! -d /usr/local/cuda ] || mount -t tmpfs none /usr/local/cuda; }"
    return after_mounting(f"{toolkit} && mount --bind /dev/null /etc/ld.so.cache")


class Traced:
    """A run that has been started. `finish` gives it `code`, `output`, `errors` and `summary`."""

    def __init__(self, job, *, before=(), inside=(), env=None):
        """`before` goes before warptop in the command, and `inside` between it and the job."""
        self.machine, self.path = job.machine, job.folder / "summary.json"
        self.root = job.folder / "traces"
        self.root.mkdir()
        self.env = {"WARPTOP_TRACE_ROOT": str(self.root)} | (env or {})
        run = [self.machine.program, "run", "--kernels", "--summary", self.path, "--"]
        self.process = job.start(*before, *run, *inside, env=self.env)

    def live(self):
        return self.machine.json("kernels", env=self.env)

    def until_counted(self, count):
        """Waits until `warptop kernels` has that many launches."""
        until(lambda: sum(counts(self.live()).values()) == count, self.live)

    def finish(self):
        self.output, self.errors = self.process.communicate(timeout=PATIENCE)
        self.code = self.process.returncode
        assert self.path.exists(), self.errors
        self.summary = json.loads(self.path.read_text())
        return self

    @property
    def faults(self):
        return [fault["message"] for fault in self.summary["kernel_trace"]["faults"]]


def counts(summary):
    return {kernel["name"]: kernel["count"] for kernel in summary["kernels"] or []}
