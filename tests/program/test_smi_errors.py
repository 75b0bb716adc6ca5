"""What `warptop smi` prints where the driver fails, which health scripts look for."""

import pytest
from harness import h100, uses


def query(machine, fields):
    return machine.run("smi", f"--query-gpu={fields}", "--format=csv,noheader").stdout


@pytest.mark.parametrize(
    ("code", "words", "cell"),
    [
        (999, "Unknown Error", "ERR!"),  # nvidia_gpu_exporter#393
        (16, "GPU requires reset", "ERR!"),  # gpud#1133
        (14, "Corrupted infoROM", "ERR!"),
        (10, "Timeout", "ERR!"),
        (77, "Unknown Error", "ERR!"),
        (3, "N/A", " N/A"),
    ],
)
def test_a_reading_that_fails_is_not_one_that_is_absent(machine, code, words, cell):
    failing = dict.fromkeys(["nvmlDeviceGetFanSpeed", "nvmlDeviceGetTemperature"], code)
    machine.show(h100(fan=30, faults=failing), h100(fan=30))
    assert query(machine, "fan.speed,temperature.gpu,pstate") == (
        f"[{words}], [{words}], P0\n30 %, 41, P0\n"
    )
    table = machine.run("smi").stdout
    assert f"|{cell}  {cell}    P0 " in table
    assert "| 30%   41C    P0 " in table
    log = machine.run("smi", "-q", "-d", "TEMPERATURE", "-i", 0).stdout
    assert [line.split(": ")[1] for line in log.splitlines() if "GPU Current" in line] == [words]


@pytest.mark.parametrize(
    ("function", "field"),
    [
        ("GetName", "name"),
        ("GetPersistenceMode", "persistence_mode"),
        ("GetTotalEccErrors", "ecc.errors.uncorrected.volatile.total"),
        ("GetPerformanceState", "pstate"),
        ("GetPowerUsage", "power.draw"),
        ("GetEnforcedPowerLimit", "enforced.power.limit"),
        ("GetMemoryInfo", "memory.used"),
        ("GetUtilizationRates", "utilization.gpu"),
        ("GetComputeMode", "compute_mode"),
        ("GetMigMode", "mig.mode.current"),
    ],
)
def test_every_cell_of_the_table_can_fail(machine, function, field):
    whole = machine.run("smi").stdout
    machine.show(h100(faults={f"nvmlDevice{function}": 999}))
    table = machine.run("smi").stdout
    assert (whole.count("ERR"), table.count("ERR")) == (0, 1)
    assert list(map(len, table.splitlines())) == list(map(len, whole.splitlines()))
    assert query(machine, field) == "[Unknown Error]\n"


@pytest.mark.parametrize(
    "arguments", ["--query-compute-apps=pid --format=csv", "pmon -c 2 -d 0.01", "-q -d PIDS", ""]
)
def test_a_list_that_fails_is_not_an_empty_one(machine, arguments):
    process = machine.process()
    failing = h100(faults={"nvmlDeviceGetComputeRunningProcesses": 999})
    machine.show(h100(processes=[uses(process)]), failing)
    result = machine.run("smi", *arguments.split())
    assert result.stderr == "warptop: the list of GPU 1's processes could not be read\n"
    assert str(process.pid) in result.stdout
    assert machine.run("smi", "--query-gpu=index", "--format=csv").stderr == ""


@pytest.mark.parametrize("folder", ["sampler", "NVML code 18", "a. b"])
def test_a_path_is_not_taken_for_a_cause(machine, folder):
    env = {"WARPTOP_NVML": f"/none/{folder}/x.so"}
    assert "couldn't find libnvidia-ml.so" in machine.run("smi", env=env, code=12).stdout
    library = machine.json("doctor", env=env, code=3)["checks"][0]
    assert env["WARPTOP_NVML"] in library["message"]
    assert library["cure"].startswith("Set WARPTOP_NVML to")
