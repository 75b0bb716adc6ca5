"""Faults that users reported against other monitors. Each test names its report."""

import os
import re
import signal
import time
from datetime import datetime
from pathlib import Path

import pytest
from fake_proc import FakeProc
from harness import MIB, children_of, h100, is_running, kinds, until, uses

HANG = {"nvmlDeviceGetPowerUsage": "hang"}


def states(snapshot):
    return [gpu["state"] for gpu in snapshot["gpus"]]


def sm_of(snapshot):
    return snapshot["processes"][0]["sm_percent"]


def test_junk_samples_are_dropped_and_do_not_move_the_cursor(machine):
    """nvtop#110"""
    process = machine.process()
    junk = [uses(process, sm=37100), uses(process, sm=5, seconds_ahead=1e6), *[{"pid": 0}] * 98]
    machine.show(h100(processes=[uses(process)], raw_samples=junk))
    stream = machine.stream()
    assert sm_of(stream.next()) is None
    machine.show(h100(processes=[uses(process, sm=40)]))
    assert sm_of(stream.until(lambda s: sm_of(s) is not None)) == 40


def test_a_step_in_load_is_not_diluted_by_the_idle_past(machine):
    """nvitop#83"""
    step_at = time.time() + 3
    machine.show(h100(processes=[uses(machine.process(), sm={"steps": [[step_at, 100]]})]))
    stream = machine.stream(interval=0.5)
    stream.until(lambda s: datetime.fromisoformat(s["time"]).timestamp() > step_at + 0.2)
    assert sm_of(stream.next()) == 100


def test_no_samples_means_idle(machine):
    """nvml-wrapper#56"""
    machine.show(h100(processes=[uses(machine.process(), sm=0)]))
    result = machine.run("ps", "-o", "sm", "--format", "csv")
    assert (result.stdout, result.stderr) == ("sm_percent\n0\n", "")


def test_lists_without_the_v3_symbols(machine):
    """nvitop#88"""
    processes = [machine.process() for _ in range(3)]
    machine.show(h100(processes=[uses(process, 10) for process in processes]))
    rows = machine.ps(env={"LD_LIBRARY_PATH": machine.libraries("470")})
    assert {row["pid"]: row["gpu_memory_bytes"] for row in rows} == {
        p.pid: 10 * MIB for p in processes
    }


def test_memory_of_all_ones_is_unknown_and_left_out_of_sums(machine):
    """nvtop#432"""
    known, unknown = (machine.process(env={"SLURM_JOB_ID": "7"}) for _ in range(2))
    machine.show(h100(memory_used_mib=9000, processes=[uses(known, 100), uses(unknown, None)]))
    snapshot = machine.status()
    assert snapshot["processes"][1]["gpu_memory_bytes"] is None
    assert snapshot["jobs"][0]["gpu_memory_bytes"] == 100 * MIB
    assert snapshot["gpus"][0]["memory_unattributed_bytes"] is None
    assert machine.run("ps", "-o", "mem", "--no-header").stdout.split() == ["100M", "n/a"]


def test_a_listed_process_exits(machine):
    """gpustat#144"""
    process = machine.process()
    machine.show(h100(processes=[uses(process, 300)]))
    stream = machine.stream()
    assert stream.next()["processes"][0]["resolved"]
    process.kill()
    process.wait()
    [row] = stream.until(lambda s: not s["processes"][0]["resolved"])["processes"]
    assert (row["gpu_memory_bytes"], row["user"], row["command"]) == (300 * MIB, None, None)


def test_pid_churn_leaves_nothing_behind(machine):
    """nvitop#106"""
    stream = machine.stream(interval=0.02)
    stream.next()
    [sampler] = children_of(stream.process.pid)

    def descriptors_after_churn():
        for _ in range(3):
            batch = [machine.process() for _ in range(10)]
            machine.show(h100(processes=[uses(process) for process in batch]))
            stream.until(
                lambda s, batch=batch: {p["pid"] for p in s["processes"]} == {p.pid for p in batch}
            )
            stream.next()
        machine.show(h100())
        stream.until(lambda s: not s["processes"])
        return len(os.listdir(f"/proc/{sampler}/fd"))

    assert descriptors_after_churn() == pytest.approx(descriptors_after_churn(), abs=2)


def test_a_reused_pid_is_another_process(machine):
    proc = FakeProc(machine)
    machine.show(h100(processes=[uses(proc.add(50, "python old.py", env={"SLURM_JOB_ID": 1}))]))
    stream = machine.stream()
    assert stream.next()["processes"][0]["job_id"] == "slurm:1"
    proc.add(50, "python new.py", start=200_000)
    stream.until(
        lambda s: (
            (s["processes"][0]["command"], s["processes"][0]["job_id"]) == ("python new.py", None)
        )
    )


@pytest.mark.parametrize(
    "faults", [{"nvmlDeviceGetHandleByIndex": 999}, {"nvmlDeviceGetHandleByIndex": 15}, {"*": 15}]
)
def test_one_gpu_is_lost(machine, faults):
    """nvitop#45"""
    machine.show(h100(util=10), h100(faults=faults), h100(util=30))
    snapshot = machine.status(code=4)
    assert [(gpu["index"], gpu["state"], gpu["util_percent"]) for gpu in snapshot["gpus"]] == [
        (0, "ok", 10),
        (1, "lost", None),
        (2, "ok", 30),
    ]
    assert kinds(snapshot) == ["gpu_lost"]
    assert states(machine.status("-g", "0,2")) == ["ok", "ok"]


@pytest.mark.parametrize("code", [15, 999])
def test_a_gpu_is_lost_and_found_while_watched(machine, code):
    stream = machine.stream()
    uuid = stream.next()["gpus"][0]["uuid"]
    machine.show(h100(faults={"*": code}))
    assert stream.until(lambda s: states(s) == ["lost"])["gpus"][0]["uuid"] == uuid
    machine.show(h100())
    assert kinds(stream.until(lambda s: states(s) == ["ok"])) == []


def test_a_forbidden_gpu_is_denied_and_no_fault(machine):
    machine.show(h100(faults={"nvmlDeviceGetHandleByIndex": 4}), h100())
    assert states(machine.status()) == ["denied", "ok"]


def test_a_hung_gpu_goes_stale_while_the_others_stay_live(machine):
    """gpu-monitoring-tools#46"""
    process = machine.process()
    machine.show(h100(processes=[uses(process)]), h100())
    stream = machine.stream()
    stream.next()
    machine.show(h100(processes=[uses(process)], faults=HANG), h100(util=55))
    snapshot = stream.until(
        lambda s: states(s) == ["stale", "ok"] and s["gpus"][1]["util_percent"] == 55
    )
    assert snapshot["gpus"][0]["unknown"]["util_percent"] == "stale"
    assert [(row["pid"], row["sm_percent"]) for row in snapshot["processes"]] == [
        (process.pid, None)
    ]
    assert kinds(snapshot) == ["driver_hung"]

    [sampler] = children_of(stream.process.pid)
    for _ in range(8):
        stream.next()
    assert len(os.listdir(f"/proc/{sampler}/task")) <= 4
    machine.show(h100(), h100())
    assert kinds(stream.until(lambda s: states(s) == ["ok", "ok"])) == []


def test_one_shots_print_what_they_have_at_the_timeout(machine):
    machine.show(h100(faults=HANG), h100(util=55))
    snapshot = machine.status("--timeout", 2, code=4)
    assert states(snapshot) == ["stale", "ok"]
    assert snapshot["gpus"][0]["name"] == "NVIDIA H100 80GB HBM3"


@pytest.mark.parametrize("settings", [{"faults": {"*": "hang"}}, {"lock": True}])
def test_the_whole_driver_hangs(machine, settings):
    """gpu-monitoring-tools#46, its variant"""
    machine.show(h100(), h100())
    stream = machine.stream()
    stream.next()
    machine.show(h100(faults=HANG), h100(), **settings)
    snapshot = stream.until(lambda s: s["host"]["state"] == "stale")
    assert (states(snapshot), kinds(snapshot)) == (["stale", "stale"], ["driver_hung"])

    [sampler] = children_of(stream.process.pid)
    stream.process.kill()
    until(lambda: not is_running(sampler))


def test_init_hangs(machine):
    machine.show(h100(), faults={"nvmlInit": "hang"})
    snapshot = machine.status("--timeout", 0.5, code=4)
    assert (snapshot["host"]["state"], snapshot["gpus"]) == ("stale", [])


def test_a_frozen_sampler_is_reported_and_not_replaced(machine):
    stream = machine.stream()
    stream.next()
    [sampler] = children_of(stream.process.pid)
    os.kill(sampler, signal.SIGSTOP)
    try:
        stream.until(lambda s: states(s) == ["stale"])
        assert states(stream.next()) == ["stale"]
        assert children_of(stream.process.pid) == [sampler]
    finally:
        os.kill(sampler, signal.SIGCONT)
    stream.until(lambda s: states(s) == ["ok"])


def test_a_killed_sampler_is_replaced(machine):
    stream = machine.stream()
    stream.next()
    os.kill(children_of(stream.process.pid)[0], signal.SIGKILL)
    stream.until(lambda s: s["host"]["state"] == "stale")
    stream.until(lambda s: s["host"]["state"] == "ok")
    assert len(children_of(stream.process.pid)) == 1


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (18, "mismatch.*Reboot"),
        (9, "not loaded.*modprobe"),
        (4, "permission.*group"),
        (17, "cgroup"),
        ("crash", "crashed"),
    ],
)
@pytest.mark.parametrize(
    "command", [[], ["ps"], ["stream"], ["status", "--json"], ["jobs"], ["pick"]]
)
def test_the_driver_does_not_start(machine, command, fault, words):
    """gputil#55"""
    machine.show(h100(), faults={"nvmlInit": fault})
    result = machine.run(*command, code=3)
    assert result.stdout == ""
    assert re.fullmatch(f"warptop: .*{words}.*\n", result.stderr)


def test_a_stub_library_is_passed_over(machine):
    """nvtop#441"""
    result = machine.run("status", env={"LD_LIBRARY_PATH": machine.libraries("stub", "580")})
    assert "H100" in result.stdout
    assert "WARNING" not in result.stdout + result.stderr

    stub = Path(machine.libraries("stub"), "libnvidia-ml.so.1")
    result = machine.run("status", env={"WARPTOP_NVML": str(stub)}, code=3)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert "stub library" in result.stderr


@pytest.mark.parametrize("code", [999, 3])
def test_unavailable_lists_are_not_empty_lists(machine, code):
    """distributed#5567"""
    machine.show(h100(util=60, memory_used_mib=9000, faults={"nvmlDeviceGetComputeRunning": code}))
    snapshot = machine.status()
    [gpu] = snapshot["gpus"]
    assert (gpu["util_percent"], gpu["processes_state"], snapshot["findings"]) == (
        60,
        "unavailable",
        [],
    )
    assert "unavailable" in machine.run("status").stdout
    assert "unavailable" in machine.run("ps").stderr


def test_a_suspended_gpu_is_left_asleep(machine):
    """btop#1831"""
    status = machine.folder / "sys/bus/pci/drivers/nvidia/0000:0a:00.0/power/runtime_status"
    status.parent.mkdir(parents=True)
    status.write_text("suspended\n")
    assert "asleep" in machine.run("status").stdout
    stream = machine.stream()
    assert [states(stream.next()) for _ in range(3)] == [["asleep"]] * 3
    assert stream.seen[0]["gpus"][0]["pci_bus_id"] == "00000000:0A:00.0"
    assert machine.calls() == []
    status.write_text("active\n")
    stream.until(lambda s: states(s) == ["ok"])


def test_a_slow_init_happens_once_and_is_no_hang(machine):
    """gpustat#54"""
    machine.show(h100(), latency_ms={"nvmlInit": 2000})
    stream = machine.stream()
    assert [(s["host"]["state"], kinds(s)) for s in (stream.next() for _ in range(4))] == [
        ("ok", [])
    ] * 4
    assert len(machine.calls("nvmlInit")) == 1


def test_pcie_is_sampled_only_on_request(machine):
    """zml#766"""
    machine.show(h100(), lock=True, latency_ms={"nvmlDeviceGetPcieThroughput": 20})
    machine.status()
    machine.run("stream", "--count", 3, "-d", 0.1)
    assert machine.calls("nvmlDeviceGetPcieThroughput") == []
    machine.stream("--pcie").until(lambda s: s["gpus"][0]["pcie_rx_bytes_per_second"] == 6_000_000)


def test_mig_in_a_container(machine):
    """nvidia-container-toolkit#842"""
    process = machine.process()
    denied = dict.fromkeys(
        ["nvmlDeviceGetMemoryInfo", "nvmlDeviceGetComputeRunning", "nvmlDeviceGetGraphicsRunning"],
        4,
    )
    instance = {"gpu_instance": 9, "memory_total_mib": 9984, "processes": [uses(process, 500)]}
    machine.show(h100(faults=denied, mig=[None, instance]))
    snapshot = machine.status()
    [gpu], [row] = snapshot["gpus"], snapshot["processes"]
    [mig] = gpu["mig"]
    assert (gpu["unknown"]["memory_used_bytes"], gpu["processes_state"]) == (
        "denied",
        "unavailable",
    )
    assert (mig["index"], mig["gpu_instance"], mig["memory_used_bytes"]) == (1, 9, 500 * MIB)
    assert (row["pid"], row["mig_uuid"]) == (process.pid, mig["uuid"])


def test_views_of_a_renumbered_gpu_agree_by_uuid(machine):
    """slurm-job-exporter#63"""
    granted = h100(uuid="GPU-aaaa-1", minor=2, processes=[uses(machine.process())])
    machine.show(h100(), h100(), granted)
    [from_host] = machine.ps("-g", "GPU-aaaa")
    machine.show(granted)
    [from_job] = machine.ps("-g", "GPU-aaaa")
    assert (from_host["gpu"], from_job["gpu"]) == (2, 0)
    assert from_host["gpu_uuid"] == from_job["gpu_uuid"] == "GPU-aaaa-1"


def test_xids_are_counted_and_health_is_separate(machine):
    """dcgm-exporter#500"""
    machine.show(h100(), h100())
    stream = machine.stream()
    stream.until(lambda s: s["gpus"][1]["xid_count"] == 0)
    machine.show(h100(), h100(xids=[31, 31]))
    seen = stream.until(lambda s: s["gpus"][1]["xid_count"] == 2)["gpus"][1]
    later = stream.next()
    assert [(gpu["xid_count"], gpu["state"]) for gpu in later["gpus"]] == [(0, "ok"), (2, "ok")]
    assert (later["gpus"][1]["xid_last_code"], later["gpus"][1]["xid_last_time"]) == (
        31,
        seen["xid_last_time"],
    )
    assert "Xid 31" in later["findings"][0]["message"]


def test_the_xid_and_processes_of_a_lost_gpu_stay_on_show(machine):
    process = machine.process()
    machine.show(h100(processes=[uses(process)]))
    stream = machine.stream()
    stream.until(lambda s: s["gpus"][0]["xid_count"] == 0)
    machine.show(h100(xids=[79], faults={"*": 15}))
    snapshot = stream.until(lambda s: kinds(s) == ["gpu_lost", "xid"])
    assert [(row["pid"], row["sm_percent"]) for row in snapshot["processes"]] == [
        (process.pid, None)
    ]


def test_a_gpu_that_is_only_slow_still_gets_its_readings_out(machine):
    machine.show(h100(), h100(util=66, latency_ms={"nvmlDeviceGetPowerUsage": 1300}))
    stream = machine.stream()
    for _ in range(2):
        assert states(stream.until(lambda s: s["gpus"][1]["util_percent"] == 66)) == ["ok", "ok"]


def test_attaching_is_part_of_starting(machine):
    machine.show(*[h100()] * 3, lock=True, latency_ms={"nvmlDeviceGetHandleByIndex": 900})
    stream = machine.stream()
    until(lambda: len(machine.calls("nvmlDeviceGetHandleByIndex")) == 3)
    machine.show(*[h100()] * 3)  # as on a real driver, only the first lookup is slow
    assert states(stream.next()) == ["ok"] * 3


def test_a_gpu_that_never_attaches_leaves_time_for_the_others(machine):
    machine.show(h100(faults={"*": "hang"}), h100())
    assert states(machine.status("--timeout", 2, code=4)) == ["stale", "ok"]


def test_a_process_whose_arguments_cannot_be_read_holds_back_nothing(machine):
    """A lease makes opening the file block, as the lock of a process stuck in the driver does."""
    proc = FakeProc(machine)
    machine.show(
        h100(util=5, processes=[uses(proc.add(10, "python stuck.py")), uses(proc.add(11))])
    )
    lease = f"""
import fcntl, signal
signal.signal(signal.SIGIO, signal.SIG_IGN)
fcntl.fcntl(os.open("{proc.root}/10/cmdline", os.O_WRONLY), fcntl.F_SETLEASE, fcntl.F_WRLCK)
print(1)"""
    holder, _ = machine.python(lease)
    stream = machine.stream()
    snapshot = stream.next()
    assert [row["command"] for row in snapshot["processes"]] == ["python", "python train.py"]
    assert (states(snapshot), snapshot["processes"][0]["unknown"]["job_id"]) == (["ok"], "stale")
    holder.kill()
    stream.until(lambda s: s["processes"][0]["command"] == "python stuck.py")
