"""Can I use the GPUs from here, and which?"""

import os
import subprocess

import pytest
from fake_proc import FakeProc
from harness import PATIENCE, h100, until, uses


def complaints(report):
    found = [check for check in report["checks"] if check["verdict"] != "ok"]
    assert all(check["cure"] for check in found)
    return {check["name"]: check["message"] for check in found}


def test_a_healthy_machine(machine, doctor):
    FakeProc(machine).module("580.95.05")
    report = doctor()
    assert (report["ok"], complaints(report)) == (True, {})
    assert "580.95.05 is loaded, and matches" in report["checks"][1]["message"]
    assert [device["gpu"] for device in report["cuda_devices"]] == [0]


def test_permissions_and_persistence(machine, doctor):
    machine.show(h100(), h100(persistence=0))
    found = complaints(doctor(mode="444", code=1))
    assert "/dev/nvidia0" in found["devices"]
    assert "off for GPU 1" in found["persistence"]


def test_a_mismatch(machine, doctor):
    FakeProc(machine).module("570.86.15")
    machine.show(h100(), faults={"nvmlInit": 18, "cuInit": 803})
    report = doctor(code=3)
    assert "mismatch" in complaints(report)["library"]
    assert "does not match" in complaints(report)["cuda"]
    assert (report["ok"], report["cuda_devices"]) == (False, None)


def test_cudas_own_order(machine, doctor):
    machine.show(h100(name="Slow"), h100(), h100(), cuda_order=[1, 2, 0])
    env = {"CUDA_VISIBLE_DEVICES": "2,0"}
    report = doctor(env=env)
    assert [(device["ordinal"], device["gpu"]) for device in report["cuda_devices"]] == [
        (0, 0),
        (1, 1),
    ]
    assert list(complaints(report)) == ["order"]
    report = doctor(env=env | {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"})
    assert ([device["gpu"] for device in report["cuda_devices"]], complaints(report)) == (
        [2, 0],
        {},
    )


@pytest.mark.parametrize(
    ("setting", "code", "words"),
    [("", 3, "hides every GPU"), ("7", 3, "entry 7"), ("0,x", 0, "cut short")],
)
def test_a_bad_setting(doctor, setting, code, words):
    assert words in complaints(doctor(env={"CUDA_VISIBLE_DEVICES": setting}, code=code))["visible"]


def test_cuda_hangs(machine, doctor):
    machine.show(h100(), faults={"cuInit": "hang"})
    assert "did not answer" in complaints(doctor("--timeout", 2, code=1))["cuda"]


def test_what_a_container_hides(machine, doctor):
    proc = FakeProc(machine, container=True)
    for bus in range(4):
        proc.write(f"driver/nvidia/gpus/0000:0{bus}:00.0/information", "")
    checks = [check for check in doctor()["checks"] if check["name"] == "container"]
    assert "hides 3 of this machine's 4 GPUs" in checks[0]["message"]
    assert "--pid=host" in checks[1]["cure"]


@pytest.mark.parametrize(
    ("sm", "computing", "words"),
    [(80, True, "80% SM"), (0, False, "not computing"), (None, False, "not using any GPU")],
)
def test_whether_a_tree_computes(machine, doctor, sm, computing, words):
    child = machine.process()
    machine.show(h100(processes=[] if sm is None else [uses(child, sm=sm)]))
    report = doctor("-p", os.getpid(), "--window", 0.3, code=0 if computing else 1)
    assert (report["computing"], words in report["checks"][-1]["message"]) == (computing, True)


def test_an_unresolved_process_leaves_it_open(machine, doctor):
    FakeProc(machine, container=True).add(11)
    machine.show(h100(processes=[uses(4242)]))
    report = doctor("-p", 11, "--window", 0)
    assert (report["computing"], "cannot tell" in complaints(report)["process"]) == (None, True)


def test_the_text_gives_cures(machine):
    text = machine.run("doctor", env={"WARPTOP_NVML": "/no/such.so"}, code=3).stdout
    assert (
        text.count("cure: ")
        == len([line for line in text.splitlines() if line.startswith(("problem", "warning"))])
        > 0
    )


@pytest.fixture
def mixed(machine):
    """Only GPUs 4 and 7 are free and healthy; GPU 0 has room."""
    machine.show(
        h100(processes=[uses(machine.process(), 10000)]),
        h100(ecc_uncorrected=1),
        h100(faults={"nvmlDeviceGetHandleByIndex": 4}),
        h100(memory_used_mib=70000),
        h100(processes=[uses(machine.process(), 4, sm=0, type="G")]),
        h100(faults={"*": 15}),
        h100(compute_mode=2),
        h100(),
    )
    return machine


def test_pick(mixed):
    uuids = [gpu["uuid"] for gpu in mixed.status(code=4)["gpus"]]
    assert mixed.run("pick").stdout == f"{uuids[4]}\n"
    assert mixed.run("pick", "-n", 2).stdout == f"{uuids[4]},{uuids[7]}\n"
    assert (
        mixed.run("pick", "-n", 3, "--min-free", "20G").stdout
        == f"{uuids[4]},{uuids[7]},{uuids[0]}\n"
    )
    assert (
        mixed.run("pick", "--visible", env={"CUDA_VISIBLE_DEVICES": uuids[7]}).stdout
        == f"{uuids[7]}\n"
    )
    assert (
        mixed.run("pick", "--indices", "-g", "5-7").stdout == "6\n"
    )  # CUDA does not count the denied one


@pytest.mark.parametrize(
    "arguments",
    [["-n", 3], ["--min-free", "100G"], ["-n", 3, "--wait", "--timeout", 0.5], ["-n", 9, "--wait"]],
)
def test_too_few(mixed, arguments):
    result = mixed.run("pick", *arguments, code=3)
    assert (result.stdout, "too few" in result.stderr) == ("", True)


def test_a_gpu_that_cannot_be_shown_free_is_not_picked(machine):
    machine.show(h100(faults={"nvmlDeviceGetComputeRunning": 999}))
    assert machine.run("pick", code=3).stdout == ""


def test_pick_mig_instances(machine):
    def instance(uuid, gpu_instance, compute_instance, *processes):
        ids = {"uuid": uuid, "gpu_instance": gpu_instance, "compute_instance": compute_instance}
        return ids | {"memory_total_mib": 9984, "processes": processes}

    busy = instance("MIG-busy", 1, 0, uses(machine.process(), 100))
    machine.show(h100(mig=[busy, instance("MIG-sibling", 1, 1), instance("MIG-free", 2, 0)]))
    assert machine.run("pick").stdout == "MIG-free\n"
    machine.run("pick", "-n", 2, code=3)
    machine.run("pick", "--indices", code=3)


def test_pick_waits(machine):
    machine.show(h100(processes=[uses(machine.process())]))
    waiter = machine.start(
        [machine.program, "pick", "--wait", "--indices", "-d", "0.1"],
        machine.env,
        stdout=subprocess.PIPE,
    )
    until(lambda: len(machine.calls("nvmlDeviceGetComputeRunning")) > 3)
    assert waiter.poll() is None
    machine.show(h100(xids=[31]))  # the job dies of its own fault
    assert (waiter.stdout.read(), waiter.wait(PATIENCE)) == (b"0\n", 0)


def test_a_gpu_that_graphics_has_filled_is_not_free(machine):
    machine.show(h100(processes=[uses(machine.process(), 70000, sm=0, type="G")]))
    assert machine.run("pick", code=3).stdout == ""


def test_pick_never_mixes_gpus_and_instances(machine):
    machine.show(h100(), h100(mig=[{"memory_total_mib": 9984}] * 2))
    assert machine.run("pick").stdout.startswith("GPU-")
    result = machine.run("pick", "-n", 2)
    assert (result.stdout.count("MIG-"), "only the first" in result.stderr) == (2, True)
    machine.run("pick", "-n", 3, code=3)


def test_the_windows_desktop_is_no_finding_under_wsl(machine):
    FakeProc(machine).write("sys/kernel/osrelease", "6.6-microsoft-standard-WSL2")
    machine.show(h100(memory_used_mib=1400))
    assert machine.status()["findings"] == []
    assert machine.run("pick", "--indices").stdout == "0\n"


def test_pick_gives_each_gpus_reason(mixed):
    holder = mixed.ps("-g", 0)[0]
    assert mixed.run("pick", "-n", 3, code=3).stderr.replace("warptop: ", "").splitlines() == [
        f"GPU 0 is in use by pid {holder['pid']} ({holder['user']})",
        "GPU 1 has had 1 uncorrected memory error since the driver loaded",
        "GPU 2 is not yours to use",
        "GPU 3 has 68.4 GiB in use that no listed process explains",
        "GPU 5 is lost: the driver cannot reach it",
        "GPU 6 has the compute mode 'prohibited'",
        "too few free, healthy GPUs: 3 wanted and 2 found",
    ]


INSTANCE = {"memory_total_mib": 9984}


@pytest.mark.parametrize(
    ("gpu", "arguments", "reason"),
    [
        (h100(util=100), [], " is 100% busy, though no job is listed on it"),
        (
            h100(processes=[uses(5_000_000, 40960, type="G")]),
            [],
            " has 40.0 GiB of its 79.6 GiB in use",
        ),
        (
            h100(faults={"nvmlDeviceGetComputeRunning": 999}),
            [],
            " may be in use: the driver does not say who is on it",
        ),
        (h100(faults={"nvmlDeviceGetUUID": 3}), [], " has no UUID that could be read"),
        (h100(faults={"nvmlDeviceGetPowerUsage": "hang"}), ["--timeout", 0.5], " is not answering"),
        (h100(), ["--min-free", "80G"], " has only 79.2 GiB free"),
        (
            h100(memory_total_mib=None),
            ["--min-free", "1G"],
            " does not say how much of its memory is free",
        ),
        (
            h100(compute_mode=3, processes=[uses(5_000_000)]),
            ["--min-free", "1G"],
            " is in use by pid 5000000, and its compute mode is exclusive",
        ),
        (h100(mig=[]), [], " is split by MIG, and has no instance that you can see"),
        (h100(mig=[INSTANCE]), ["--indices"], " is split by MIG, and instances have no index"),
        (
            h100(mig=[INSTANCE | {"memory_used_mib": 2048}]),
            [],
            ", MIG 0, has 2.0 GiB in use that no listed process explains",
        ),
        (
            h100(mig=[INSTANCE] * 2, recovery_action=1),
            [],
            " needs a reset: the driver asks for one",
        ),
    ],
)
def test_every_other_reason(machine, gpu, arguments, reason):
    machine.show(gpu)
    *reasons, _ = machine.run("pick", *arguments, code=3).stderr.splitlines()
    assert reasons == [f"warptop: GPU 0{reason}"]


@pytest.mark.parametrize(
    ("name", "kind", "mib", "is_free"),
    [
        ("kwin_wayland", "CG", 25, True),
        ("some-new-compositor", "CG", 200, True),
        ("gnome-remote-desktop-daemon", "CG", 700, True),
        ("nvidia-cuda-mps-server", "C", 30, True),
        ("python", "CG", 700, False),
        ("python", "C", 25, False),
    ],
)
def test_a_desktop_is_not_a_job(machine, name, kind, mib, is_free):
    machine.show(h100(processes=[uses(FakeProc(machine).add(9, name), mib, sm=0, type=kind)]))
    assert machine.run("pick", "--indices", code=None).stdout == "0\n" * is_free


@pytest.mark.parametrize(
    ("changes", "is_free"),
    [
        ({}, True),
        ({"memory_used_mib": 400}, False),  # a hidden process's context
        ({"processes": [uses(5_000_000, 40, type="G")]}, False),
    ],
)
def test_an_empty_gpu_reads_busy_as_it_starts(machine, changes, is_free):
    """clip-as-service#254"""
    machine.show(h100(util=100, persistence=0, **changes))
    assert machine.run("pick", "--indices", code=None).stdout == "0\n" * is_free
