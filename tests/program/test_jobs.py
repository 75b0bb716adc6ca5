"""`warptop jobs`: the figures that it gives for a window."""

import time

import pytest
from harness import h100, uses


@pytest.mark.parametrize("hosts", [(), ("--hosts", "a")])
def test_a_window_gives_means_rather_than_its_last_second(machine, cluster, hosts):
    rank = machine.process("python", "train.py", env={"SLURM_JOB_ID": "7", "SLURM_PROCID": "0"})
    now = time.time()
    steps = [[now + 3 * turn, 80 * (turn % 2)] for turn in range(-2, 100)]
    gpu = h100(processes=[uses(rank, 2000, sm={"steps": steps})])
    machine.show(gpu)
    cluster.show("a", gpu)
    (job,) = machine.json("jobs", *hosts, "--window", 6, "-d", 0.25)["jobs"]
    assert 20 < job["sm_percent"] < 60
