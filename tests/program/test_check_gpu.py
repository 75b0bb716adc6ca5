"""`make check-gpu` itself, as far as it can be tried without a GPU."""

import subprocess
import sys

from harness import PATIENCE, ROOT, h100

SMI = """#!/bin/sh
case $1 in
-L) echo 'GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-a)';;
--query-gpu=*) echo 'GPU-a, NVIDIA H100 80GB HBM3, 00000000:10:00.0, 81559, 0, 81079, 0, 77, 72.50,\
 700.00, [N/A], 1980, 1980, [N/A], 5, 16';;
esac
"""


def check(machine):
    env = machine.env | {
        "PATH": str(machine.folder),
        "WARPTOP_BUILD": str(machine.build),
        "OUT": str(machine.folder / "out"),
    }
    command = [sys.executable, ROOT / "tests/gpu/check.py"]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE)


def test_without_a_gpu_it_says_that_it_did_not_run(machine):
    assert "did not run" in check(machine).stdout


def test_it_finds_a_disagreement_and_saves_latencies(machine):
    smi = machine.folder / "nvidia-smi"
    smi.write_text(SMI)
    smi.chmod(0o755)
    machine.show(h100(uuid="GPU-a"))
    result = check(machine)
    assert [line for line in result.stdout.splitlines() if line.startswith("FAIL")] == [
        "FAIL the CUDA load starts",  # the simulated libcuda runs no kernels
        "FAIL GPU 0 temperature.gpu: warptop 41, nvidia-smi ['77', '77']",
        "FAIL the load's pid is not resolved: None",
        "FAIL the bytes of smi --query-gpu",  # the script above has one answer for every query
    ]
    assert result.returncode == 1
    assert "\nutilization,0," in (machine.folder / "out/latencies.csv").read_text()
