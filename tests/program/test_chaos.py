"""Seeded faults in any driver call. Each is run under ThreadSanitizer too."""

import contextlib
import json
import os
import signal
from pathlib import Path

import pytest
from harness import MIB, children_of, h100, until, uses
from servers import Server

pytestmark = pytest.mark.threads

# No reading is 0, so one that was never taken cannot pass for the truth.
READINGS = {
    "util": 71,
    "memory_bus": 33,
    "fan": 45,
    "memory_temperature": 55,
    "energy_joules": 9000,
    "graphics_clock": 1700,
    "memory_clock": 2619,
    "video_clock": 1500,
    "encoder": 5,
    "decoder": 6,
    "bar1_total_mib": 1024,
    "bar1_used_mib": 4,
    "ecc_corrected": 3,
    "pcie_replays": 2,
    "remapped_rows": [1, 2, 0, 0],
    "throttle": 4,
    "pstate": 2,
    "minor": 9,
    "gpm": {"sm_activity": 60, "sm_occupancy": 30, "tensor": 45, "dram": 20},
}
MOVING = {
    "state",
    "health",
    "processes_state",
    "unknown",
    "mig",
    "cpu_percent",
    "cpu_seconds",
    "run_seconds",
    "rss_bytes",
    "rss_percent",
}
FROM_PROC = {  # rates that are unknown if a slow start leaves two reads too close
    "io_read_bytes_per_second",
    "io_write_bytes_per_second",
    "wakeups_per_second",
    "cpu_wait_percent",
    "children_cpu_percent",
}
MIXES = {
    "errors": {"error": 0.03},
    "junk": {"junk": 0.1},
    "all": {"error": 0.01, "junk": 0.01, "hang": 0.0003},
}


@pytest.fixture
def scene(machine):
    """Shows the same machine with the chaos that it is given."""
    ranks = [machine.process(env={"PMI_RANK": str(rank)}) for rank in range(5)]
    use = [
        uses(rank, 1000 + i, 20 + i, memory_bus=7, encoder=1, decoder=2)
        for i, rank in enumerate(ranks)
    ]
    instance = {"profile": "1g.10gb", "memory_total_mib": 9984, "processes": use[4:]}
    gpus = [
        h100(**READINGS, processes=use[:2]),
        h100(**READINGS, processes=[use[2], use[3] | {"type": "G"}]),
        h100(**READINGS | {"gpm": None}, mig=[instance]),
    ]
    return lambda **chaos: machine.show(*gpus, log=None, **({"chaos": chaos} if chaos else {}))


def readings_of(snapshot):
    """Every known value that the scene fixes, by where it stands."""
    records = {
        ("host",): {key: snapshot["host"][key] for key in ("driver_version", "cuda_version")}
    }
    for gpu in snapshot["gpus"]:
        records["gpu", gpu["index"]] = gpu
        records |= {("mig", gpu["index"], mig["index"]): mig for mig in gpu["mig"]}
    records |= {("process", row["gpu"], row["pid"]): row for row in snapshot["processes"]}
    return {
        (*place, key): value
        for place, record in records.items()
        for key, value in record.items()
        if value is not None and key not in MOVING | FROM_PROC
    }


def is_what_an_error_means(place, value, truth, readings):
    """Some codes are answers: "not supported" of a newer call, or "not found" of samples."""
    *record, key = place
    if key in ("memory_used_bytes", "memory_unattributed_bytes"):
        reserved = [0] if (*record, "memory_reserved_bytes") in readings else [0, 480]
        unlisted = [0, 1003, 1004] if key == "memory_unattributed_bytes" else [0]
        return (value - truth) / MIB in [a + b for a in reserved for b in unlisted]
    if key == "reported_fault":  # codes 8, 14 and 16
        return True
    if record[0] == "process" and key.endswith("_percent"):
        return value == 0 or readings.get((*record, "sm_source")) == "device"
    return (key, value) in [("mig_enabled", False), ("sm_source", "device")]


def samplers_of(machine):
    mark = f"WARPTOP_SIM_SCENE={machine.env['WARPTOP_SIM_SCENE']}".encode()
    found = []
    for name in Path("/proc").glob("[0-9]*/comm"):
        with contextlib.suppress(OSError):
            if (
                name.read_text() == "warptop-sampler\n"
                and mark in name.with_name("environ").read_bytes()
            ):
                found.append(int(name.parent.name))
    return found


@pytest.mark.parametrize("seed", range(int(os.environ.get("WARPTOP_SEEDS", "3"))))
@pytest.mark.parametrize("mix", MIXES)
def test_no_value_is_invented_and_all_come_back(machine, scene, mix, seed):
    scene()
    truth = readings_of(machine.status("--window", 0.3))
    scene(seed=seed, **MIXES[mix])

    def check(snapshot):
        readings = readings_of(snapshot)
        assert not {
            place: value
            for place, value in readings.items()
            if value != truth.get(place)
            and not (
                "error" in MIXES[mix]
                and is_what_an_error_means(place, value, truth.get(place, 0), readings)
            )
        }

    # With a window, every reading is taken at every interval.
    for _ in range(4):
        done = machine.run("status", "--json", "--window", 0.02, "--timeout", 0.5, code=None)
        assert done.returncode in (0, 3, 4)
        if done.stdout:
            check(json.loads(done.stdout))
    stream = machine.stream("--timeout", 0.1, interval=0.01)
    if not stream.process.stdout.peek():
        assert stream.process.wait() == 3  # the fault fell on the driver's start
        return
    for _ in range(60):
        check(stream.next())

    scene()
    lasting = {
        place: value
        for place, value in truth.items()
        if place[-1]
        in ("util_percent", "name", "uuid", "pci_bus_id", "sm_percent", "memory_used_bytes")
    }
    stream.until(lambda snapshot: lasting.items() <= readings_of(snapshot).items())
    stream.process.kill()
    until(lambda: not samplers_of(machine))


def test_memory_is_not_called_unattributed_while_a_list_fails(machine):
    desktop = uses(machine.process(), 4000, type="G")
    machine.show(h100(processes=[desktop], faults={"nvmlDeviceGetGraphicsRunningProcesses": 999}))
    snapshot = machine.status()
    assert (snapshot["gpus"][0]["memory_unattributed_bytes"], snapshot["findings"]) == (None, [])


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "ps --all --tree",
        "jobs --window 0.2",
        "doctor",
        "pick",
        "run -- true",
        "record -o r --force --duration 0.2",
        "smi",
        "smi -q",
        "dmon -s pucvmet -c 1",
        "pmon -c 1",
        "gpustat -a",
    ],
)
def test_every_command_ends_and_leaves_no_sampler(machine, scene, command):
    name, *rest = command.split()
    for seed in range(3):
        scene(seed=seed, error=0.05, junk=0.05, hang=0.003)
        done = machine.run(name, "--timeout", 0.3, *rest, code=None)
        assert done.returncode >= 0
        assert "4294967295" not in done.stdout
        assert done.returncode == 0 or done.stdout or done.stderr
    until(lambda: not samplers_of(machine))


def test_the_lasting_commands_outlive_chaos_and_the_death_of_their_samplers(machine, scene, live):
    scene()
    server = Server(machine)
    terminal = live("-d", 0.05, size=(160, 50), ready="71%")
    recorder = machine.start(
        [machine.program, "record", "-o", "r", "-d", "0.05"], machine.env, cwd=machine.folder
    )
    until(lambda: (machine.folder / "r").exists() and (machine.folder / "r").stat().st_size)
    owners = [server.process.pid, terminal.pid(), recorder.pid]
    server.json()

    scene(seed=7, error=0.02, junk=0.02, hang=0.001)
    server.metrics(lambda metrics: metrics.values("warptop_sampler_stale_samples_total")[0] > 3)
    for _ in range(2):
        for owner in owners:
            (sampler,) = until(
                lambda owner=owner: set(children_of(owner)) & set(samplers_of(machine))
            )
            os.kill(sampler, signal.SIGKILL)
        scene()
        server.metrics(lambda metrics: metrics.values("warptop_up") == [0])
        server.metrics(lambda metrics: metrics.values("warptop_gpu_util_ratio") == [0.71, 0.71])
    terminal.until(lambda: len(terminal.lines("71% ")) >= 2 and "stale" not in terminal.text())

    terminal.press("q")
    recorder.terminate()
    server.stop()
    assert (terminal.exit_code(), recorder.wait() in (0, 4)) == (0, True)
    assert machine.json("report", "r")["gpus"][0]["util_percent_mean"] == 71
    until(lambda: not samplers_of(machine))
