"""How the driver is called: what must not overlap, what is slow, and which version is used."""

import subprocess
import sys

import pytest
from harness import MIB, PATIENCE, h100, kinds, uses

GPM = {"sm_activity": 60, "sm_occupancy": 30, "tensor": 45, "dram": 20}
EXCLUSIVE = ["nvmlDeviceGetFieldValues", "nvmlGpmSampleGet"]


def hopper(**changes):
    return h100(util=55, gpm=GPM, memory_temperature=50, **changes)


OVERLAPPING = """
import threading, pynvml
pynvml.nvmlInit()
for index in range(2):
    gpu = pynvml.nvmlDeviceGetHandleByIndex(index)
    threading.Thread(target=pynvml.nvmlDeviceGetFieldValues, args=[gpu, [82]]).start()
"""


def test_the_simulator_detects_an_overlap(machine):
    machine.show(*[hopper(faults={"nvmlDeviceGetFieldValues": "hang"})] * 2)
    env = machine.env | machine.plain_driver()
    done = subprocess.run([sys.executable, "-c", OVERLAPPING], env=env, timeout=PATIENCE)
    assert (done.returncode < 0, len(machine.calls("overlap"))) == (True, 1)


@pytest.mark.threads
def test_samples_and_fields_take_turns_among_several_workers(machine):
    """datadog-agent#54458. Calls of over 100 ms bring in more workers."""
    machine.show(*[hopper()] * 3, latency_ms=dict.fromkeys(EXCLUSIVE, 130))
    snapshot = machine.status("--window", 0.2, "--timeout", 20)
    assert machine.calls("overlap") == []
    assert [
        (gpu["memory_temperature_celsius"], gpu["sm_activity_percent"]) for gpu in snapshot["gpus"]
    ] == [(50, 60)] * 3


@pytest.mark.threads
@pytest.mark.parametrize("function", EXCLUSIVE)
def test_a_hang_in_one_of_them_costs_the_other_gpus_only_those_readings(machine, function):
    machine.show(hopper(faults={function: "hang"}), hopper(processes=[uses(machine.process())]))
    snapshot = machine.status("--timeout", 3, code=4)
    hung, other = snapshot["gpus"]
    assert (hung["state"], other["state"], kinds(snapshot)) == ("stale", "ok", ["driver_hung"])
    assert (other["util_percent"], other["temperature_celsius"]) == (55, 41)
    assert (snapshot["processes"][0]["sm_percent"], other["sm_activity_percent"]) == (50, None)
    assert machine.calls("overlap") == []

    stream = machine.stream("--timeout", 0.5)
    stream.until(lambda s: [gpu["state"] for gpu in s["gpus"]] == ["stale", "ok"])
    machine.show(hopper(), hopper())
    stream.until(lambda s: [gpu["sm_activity_percent"] for gpu in s["gpus"]] == [60, 60])


def test_a_driver_that_keeps_answering_is_slow_and_not_hung(machine):
    latencies = {"*": 3, "nvmlDeviceGetPcieThroughput": 20}
    machine.show(*[hopper()] * 8, lock=True, latency_ms=latencies)
    snapshot = machine.status("--window", 2)
    assert kinds(snapshot) == []
    assert [gpu["pcie_rx_bytes_per_second"] for gpu in snapshot["gpus"]] == [6e6] * 8


def test_a_round_may_take_several_times_the_patience(machine):
    machine.show(*[hopper()] * 4, lock=True, latency_ms={"*": 20})
    first = machine.stream().next()
    assert (first["host"]["state"], kinds(first)) == ("ok", [])
    assert [gpu["util_percent"] for gpu in first["gpus"]] == [55] * 4


def test_a_hung_gpu_is_still_found_among_slow_ones(machine):
    hung = hopper(faults={"nvmlDeviceGetPowerUsage": "hang"})
    machine.show(hopper(), hung, hopper(), latency_ms={"*": 20})
    snapshot = machine.status("--window", 0.1, code=4)
    assert [gpu["state"] for gpu in snapshot["gpus"]] == ["ok", "stale", "ok"]


@pytest.mark.parametrize(
    "driver", ["525.60.13", "535.43.02", "535.54.03", "535.86.10", "535.104.05", "580.95.05"]
)
def test_lists_whose_second_version_is_a_stub(machine, driver):
    """NVIDIA/k8s-test-infra's mock. The third's entries were wider in early releases of 535."""
    lists = ["Compute", "Graphics", "MPSCompute"]
    stubs = {f"nvmlDeviceGet{kind}RunningProcesses_v2": 3 for kind in lists}
    stubs |= {f"nvmlDeviceGet{kind}RunningProcesses": 3 for kind in lists}
    stubs |= {f"nvmlDeviceGet{kind}RunningProcesses_v3": 0 for kind in lists}
    listed = [uses(machine.process(), 100 + i, type=kind) for i, kind in enumerate("CCCGGMM")]
    machine.show(h100(processes=listed, faults=stubs), driver=driver)
    assert {(row["pid"], row["gpu_memory_bytes"] / MIB, row["type"]) for row in machine.ps()} == {
        (entry["pid"], entry["memory_mib"], entry["type"]) for entry in listed
    }
