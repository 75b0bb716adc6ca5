"""Which vendors are read, and that every command works on AMD's and Intel's GPUs."""

import json
import os
import sys

import pytest
from fake_drm import NOT_ROOT, FakeDrm, hide, put
from fake_proc import FakeProc
from guest import forked
from harness import GIB, Machine, h100, kinds, unshare, until, uses
from real_jobs import torchrun
from servers import Server

import warptop

NOT_LOADED, MISMATCH = 9, 18


@pytest.fixture
def mixed(machine):
    """An H100, a Radeon and an Arc."""
    FakeProc(machine)
    drm = FakeDrm(machine, with_nvidia=True)
    drm.xe()
    drm.amd()
    return drm


def vendors(machine, *arguments, **options):
    return [gpu["vendor"] for gpu in machine.status(*arguments, **options)["gpus"]]


def test_nvidia_is_alone_by_default_and_first_among_others(machine, mixed):
    assert vendors(machine) == ["nvidia"]
    gpus = machine.status("--vendor", "all")["gpus"]
    assert [(gpu["index"], gpu["driver"]) for gpu in gpus] == [
        (0, "nvidia"),
        (1, "amdgpu"),
        (2, "xe"),
    ]
    assert vendors(machine, "--vendor", "intel,AMD") == ["amd", "intel"]
    assert vendors(machine, env={"WARPTOP_VENDOR": "intel"}) == ["intel"]
    assert vendors(machine, "--vendor", "amd", env={"WARPTOP_VENDOR": "intel"}) == ["amd"]
    assert vendors(machine, env={"LD_LIBRARY_PATH": ""}) == ["amd", "intel"]


def test_a_wrong_vendor_is_refused(machine, mixed):
    assert "not 'amb'" in machine.run("status", "--vendor", "amb", code=2).stderr
    for command in ["status", "doctor"]:
        assert (
            "WARPTOP_VENDOR takes"
            in machine.run(command, env={"WARPTOP_VENDOR": "x"}, code=2).stderr
        )
    assert "leaves no GPU" in machine.run("status", "--demo", "--vendor", "amd", code=3).stderr
    assert machine.run("status", "--ve").stdout == machine.run("--version").stdout


def test_a_vendor_that_is_not_there_says_so(machine):
    assert "has no AMD GPU" in machine.run("status", "--vendor", "amd", code=3).stderr


def test_a_broken_nvidia_driver_still_fails_where_it_did(machine, mixed):
    machine.show(h100(), faults={"nvmlInit": MISMATCH})
    message = machine.run("status", code=3).stderr
    assert "mismatch" in message
    assert "--vendor amd" in message

    mixed.add_pci_device("0000:41:00.0", "0x10de")
    machine.run("status", env={"LD_LIBRARY_PATH": ""}, code=3)


def test_a_broken_driver_hides_no_other_vendors_gpus(machine, mixed):
    machine.show(h100(), faults={"nvmlInit": MISMATCH})
    snapshot = machine.status("--vendor", "all")
    assert [gpu["vendor"] for gpu in snapshot["gpus"]] == ["amd", "intel"]
    assert "mismatch" in snapshot["host"]["driver_notice"]
    assert "NVIDIA's GPUs cannot be read" in machine.run("status", "--vendor", "all").stdout


def add_bound_nvidia(drm, status):
    put(drm.root / "bus/pci/drivers/nvidia/0000:41:00.0/power/runtime_status", status)


def test_a_driver_that_hangs_at_its_start_hides_none_either(machine, mixed):
    add_bound_nvidia(mixed, "active")
    machine.show(h100(), faults={"nvmlInit": "hang"})
    snapshot = machine.status("--vendor", "all", code=4)
    assert [gpu["state"] for gpu in snapshot["gpus"]] == ["stale", "ok", "ok"]
    assert kinds(snapshot) == ["driver_hung"]


@pytest.mark.threads
def test_a_laptops_nvidia_gpu_sleeps_on_beside_its_other(machine, mixed):
    add_bound_nvidia(mixed, "suspended")
    stream = machine.stream("--vendor", "all")
    for _ in range(3):
        assert [gpu["state"] for gpu in stream.next()["gpus"]] == ["asleep", "ok", "ok"]
    assert machine.calls() == []
    add_bound_nvidia(mixed, "active")
    stream.until(lambda snapshot: [gpu["state"] for gpu in snapshot["gpus"]] == ["ok"] * 3)


def test_the_imitations_know_only_nvidia(machine, mixed):
    everyone = {"WARPTOP_VENDOR": "all"}
    assert len(machine.run("smi", "-L", env=everyone).stdout.splitlines()) == 1
    assert len(machine.json("gpustat", env=everyone)["gpus"]) == 1
    metrics = Server(machine, "--vendor", "all", "--compat", "dcgm,pgme").metrics()
    assert [each["vendor"] for each in metrics.labels("warptop_gpu_info")] == [
        "nvidia",
        "amd",
        "intel",
    ]
    assert (
        len(metrics.values("DCGM_FI_DEV_GPU_TEMP")) == len(metrics.values("temperature_gpu")) == 1
    )
    Server(machine, "--vendor", "all").metrics().check_with_promtool()


def test_the_live_view_shows_all_in_their_own_words(machine, mixed, live):
    terminal = live(size=(120, 30))
    terminal.wait_for("H100", "Radeon RX 6900 XT", "8086:e20b")
    terminal = live("--vendor", "amd", size=(160, 40))
    terminal.wait_for("Radeon RX 6900 XT")
    assert "CUDA" not in terminal.text()


@pytest.mark.parametrize(
    ("env", "indices"),
    [
        ({}, [0, 1, 2, 3]),
        ({"ROCR_VISIBLE_DEVICES": "3,1"}, [1, 3]),
        ({"ROCR_VISIBLE_DEVICES": "2,9,1"}, [2]),
        ({"ROCR_VISIBLE_DEVICES": "2,2,1"}, [2]),
        ({"ROCR_VISIBLE_DEVICES": "GPU-a2,0"}, [0, 2]),
        ({"ROCR_VISIBLE_DEVICES": "3,1", "HIP_VISIBLE_DEVICES": "0"}, [3]),
        ({"ROCR_VISIBLE_DEVICES": "3,1", "CUDA_VISIBLE_DEVICES": "1"}, [1]),
        ({"HIP_VISIBLE_DEVICES": "2", "CUDA_VISIBLE_DEVICES": "1"}, [2]),
        ({"ROCR_VISIBLE_DEVICES": ""}, []),
        ({"ROCR_VISIBLE_DEVICES": "2", "HIP_VISIBLE_DEVICES": "2"}, []),
    ],
)
def test_visible_follows_rocms_variables(machine, drm, env, indices):
    for number, bus in enumerate(["63", "43", "03", "26"]):
        drm.mi300x({"unique_id": f"a{number}" * 8}, slot=f"0000:{bus}:00.0")
    if indices:
        assert [gpu["index"] for gpu in machine.status("--visible", env=env)["gpus"]] == indices
    else:
        assert (
            "ROCR_VISIBLE_DEVICES='" in machine.run("status", "--visible", env=env, code=3).stderr
        )


@pytest.mark.parametrize(
    ("env", "indices"),
    [
        ({"ZE_AFFINITY_MASK": "1"}, [0]),
        ({"ZE_AFFINITY_MASK": "2,4"}, [1, 2]),
        ({"ZE_AFFINITY_MASK": "1", "ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}, [1]),
        ({"ZE_AFFINITY_MASK": "1.0,1.1", "ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}, [1]),
    ],
)
def test_visible_counts_intels_tiles(machine, drm, env, indices):
    drm.add("i915", "8086:9A49", {}, slot="0000:00:02.0")
    for _ in range(2):
        drm.xe({"tile1/gt1/freq0/act_freq": 0})
    assert [gpu["index"] for gpu in machine.status("--visible", env=env)["gpus"]] == indices


def test_pick_names_the_vendors_own_devices(machine, drm):
    proc = FakeProc(machine)
    drm.computes(proc.add(100), drm.mi300x())
    drm.mi300x({"unique_id": "b1" * 8})
    drm.mi300x()
    drm.mi300x(partitions=0)
    drm.xe({"tile1/gt1/freq0/act_freq": 0})
    assert "--vendor amd" in machine.run("pick", code=3).stderr
    assert machine.run("pick", "--vendor", "amd", "-n", 2).stdout == f"GPU-{'b1' * 8},2\n"
    assert machine.run("pick", "--vendor", "all", "-n", 2, "--indices").stdout == "1,2\n"
    assert (
        "GPU 3 is not among ROCm's"
        in machine.run("pick", "--vendor", "amd", "-n", 3, code=3).stderr
    )
    assert machine.run("pick", "--vendor", "intel").stdout == "0,1\n"


def test_a_cgroup_that_hides_nodes_renumbers_the_rest(machine, drm):
    FakeProc(machine)
    drm.mi300x()
    drm.mi300x()
    (drm.kfd / "topology/nodes/1/properties").chmod(0)
    gpus = machine.status(prefix=NOT_ROOT)["gpus"]
    assert [
        (gpu["pci_bus_id"][9:11], gpu["rocm_index"], gpu["processes_state"]) for gpu in gpus
    ] == [
        ("11", 0, "ok"),
        ("10", None, "partial"),
    ]
    assert (
        "not yours"
        in machine.run("pick", "--vendor", "amd", "-n", 2, prefix=NOT_ROOT, code=3).stderr
    )


def checkup(machine, files="kfd dri/renderD128 dri/renderD129", locked="", **options):
    setup = f"mount -t tmpfs none /dev && mkdir /dev/dri && cd /dev && touch null {files}"
    setup += f" && chmod 0 {locked}" * bool(locked)
    prefix = [*unshare("-m"), "sh", "-c", f'{setup} && exec "$@"', "sh"]
    prefix += ["setpriv", "--bounding-set", "-dac_override"]
    return machine.json("doctor", prefix=prefix, **options)["checks"]


def troubles(checks):
    return [f"{each['message']}. {each['cure']}" for each in checks if each["verdict"] != "ok"]


def test_doctor_checks_the_vendor_that_is_there(machine, drm):
    FakeProc(machine)
    drm.amd()
    checks = checkup(machine)
    assert troubles(checks) == []
    assert not {"nvidia", "cuda"} & set(json.dumps(checks).lower().replace('"', " ").split())
    (trouble,) = troubles(checkup(machine, locked="kfd", code=1))
    assert "you may not read and write /dev/kfd. Join the 'render' group" in trouble
    (trouble,) = troubles(checkup(machine, files="dri/renderD128", code=1))
    assert "--device /dev/kfd" in trouble
    both = {"ROCR_VISIBLE_DEVICES": "0", "HIP_VISIBLE_DEVICES": "1"}
    (trouble,) = troubles(checkup(machine, env=both, code=1))
    assert "hides every GPU, because of the entry 1. Set only one" in trouble


def test_a_gpu_without_its_driver_is_not_taken_for_nvidias(machine, drm):
    drm.add_pci_device("0000:03:00.0", "0x1002")
    assert "modprobe amdgpu" in machine.run("status", code=3).stderr
    (trouble,) = troubles(checkup(machine, code=3))
    assert "modprobe amdgpu" in trouble


def test_doctor_fails_for_nvidia_as_it_did_and_not_for_graphics_beside_it(machine, mixed):
    files = "nvidia0 nvidiactl nvidia-uvm"
    verdicts = [
        each["verdict"] for each in checkup(machine, files) if "/dev/kfd" in each["message"]
    ]
    assert verdicts == ["warning"]
    machine.show(h100(), faults={"nvmlInit": MISMATCH})
    found = troubles(checkup(machine, files + " kfd dri/renderD128 dri/renderD129", code=3))
    assert "mismatch" in found[0]


def test_doctors_verdict_is_about_the_first_vendor(machine, mixed):
    files = "nvidia0 nvidiactl nvidia-uvm kfd dri/renderD128 dri/renderD129"
    machine.show(h100(), faults={"nvmlDeviceGetHandleByIndex": 4})
    assert "0 of 1 NVIDIA GPU can be read" in troubles(checkup(machine, files, code=1))[0]
    machine.show(h100())
    mixed.cards[0].hang("hwmon/energy1_input")
    assert any("GPU 2 is not answering" in each for each in troubles(checkup(machine, files)))


def test_one_vendors_variable_leaves_out_the_others_gpus(machine, mixed):
    everyone = ("--vendor", "all", "--visible")
    assert vendors(machine, *everyone, env={"CUDA_VISIBLE_DEVICES": "0"}) == ["nvidia"]
    assert vendors(machine, *everyone, env={"HIP_VISIBLE_DEVICES": "0"}) == ["amd"]
    assert vendors(machine, "--visible", env={"HIP_VISIBLE_DEVICES": "0"}) == ["nvidia"]
    machine.run("status", *everyone, env={"CUDA_VISIBLE_DEVICES": ""}, code=3)


def test_a_mixed_cluster(machine, cluster, tmp_path):
    cluster.show("green", h100(processes=[uses(machine.process())]))
    for name in ["red1", "red2"]:
        (tmp_path / name).mkdir()
        host = Machine(machine.build, tmp_path / name)
        drm = FakeDrm(host)
        drm.computes(machine.process(), drm.mi300x({"unique_id": f"{name[-1]}" * 16}))
        cluster.serve(name, host.env)
    hosts = ("--hosts", "green,red[1-2]")
    snapshots = machine.status(*hosts)
    assert [each["gpus"][0]["vendor"] for each in snapshots] == ["nvidia", "amd", "amd"]
    assert [len(each["processes"]) for each in snapshots] == [1, 1, 1]
    snapshots = machine.status("--hosts", "red[1-2]", "--vendor", "amd,intel")
    assert [len(each["gpus"]) for each in snapshots] == [1, 1]


JOB = """
import os, pathlib, sys, time
kfd = pathlib.Path(sys.argv[1])
(kfd / "draft").mkdir()
(kfd / "draft/vram_1001").write_text(str(3 << 30))
(kfd / "draft").rename(kfd / f"proc/{os.getpid()}")
time.sleep(2)
"""


def test_run_records_and_reports_a_rocm_job(machine, drm):
    drm.mi300x({"gpu_busy_percent": 75})
    command = [sys.executable, "-c", JOB, drm.kfd]
    machine.run("run", "-d", 0.1, "-o", "r.jsonl.gz", "--summary", "s.json", "--", *command)
    summary = json.loads((machine.folder / "s.json").read_text())
    report = machine.json("report", "r.jsonl.gz")
    assert summary["gpus"] == report["gpus"]
    assert report["gpus"][0]["name"] == "AMD Instinct MI300X OAM"
    assert "3.0" in machine.run("report", "r.jsonl.gz").stdout
    assert report["findings"] == []


def test_a_recording_of_a_partial_list_keeps_that(machine, drm):
    drm.mi300x({"gpu_busy_percent": 75, "mem_info_vram_used": 50 * GIB})
    hide(FakeProc(machine), 200)
    machine.run("record", "-o", "r.jsonl.gz", "--duration", 0.5, "-d", 0.1, prefix=NOT_ROOT)
    report = machine.json("report", "r.jsonl.gz")
    rows = machine.run("export", "r.jsonl.gz").stdout.splitlines()
    assert ",partial," in rows[1]
    assert report["sm_unknown_percent"] == report["gpu_memory_unknown_percent"] == 100


@pytest.mark.unsanitized
@forked
def test_the_library_tracks_and_picks(machine):
    drm = FakeDrm(machine)
    os.environ["LD_LIBRARY_PATH"] = ""
    proc = FakeProc(machine)
    os.environ["WARPTOP_PROC_ROOT"] = machine.env["WARPTOP_PROC_ROOT"]
    drm.computes(proc.add(100), drm.mi300x({"gpu_busy_percent": 60}), 2 * GIB)
    drm.mi300x()
    assert [gpu.vendor for gpu in warptop.snapshot().gpus] == ["amd", "amd"]
    with pytest.raises(warptop.NoGpuError, match="WARPTOP_VENDOR"):
        warptop.pick()
    os.environ["WARPTOP_VENDOR"] = "amd"
    assert warptop.pick() == ["1"]
    os.environ.update(ROCR_VISIBLE_DEVICES="1,0", HIP_VISIBLE_DEVICES="0")
    assert warptop.pick(visible=True) == ["1"]
    os.environ["HIP_VISIBLE_DEVICES"] = "1"
    with pytest.raises(warptop.NoGpuError):
        warptop.pick(visible=True)
    with warptop.track(interval=0.05, pid=100) as usage:
        until(lambda: usage.summary().samples > 3)
        metrics = usage.metrics()
    assert metrics["gpu/memory_bytes"] == 2 * GIB
    assert metrics["gpu/sm_percent"] == metrics["gpu/device_util_percent"] == pytest.approx(60)


@pytest.mark.unsanitized
def test_why_names_the_rank_that_hangs_a_real_job_from_a_partial_list(machine, drm):
    job = torchrun(machine)
    job.switch("blocked_loader", culprit=2)
    for pid, busy in zip(job.pids, [100, 100, 0], strict=True):
        drm.computes(pid, drm.mi300x({"gpu_busy_percent": busy}), 20 * GIB)
    if NOT_ROOT:
        machine.start(["/bin/sleep", "600"], user=65534)
    assert machine.status(prefix=NOT_ROOT)["gpus"][0]["processes_state"] == "partial"

    def ask():
        result = machine.run("why", "--json", "--window", 2.5, code=None, prefix=NOT_ROOT)
        (answer,) = json.loads(result.stdout)["jobs"]
        return answer if answer["verdict"] == "hang" else None

    assert until(ask)["suspects"] == [2]


@pytest.mark.parametrize("has_driver", [True, False])
def test_a_processors_own_graphics_are_no_trouble_beside_an_nvidia_gpu(machine, has_driver):
    FakeProc(machine)
    drm = FakeDrm(machine, with_nvidia=True)
    if has_driver:
        drm.add("i915", "8086:9A49", {}, slot="0000:00:02.0")
    else:
        drm.add_pci_device("0000:00:02.0", "0x8086")
    assert troubles(checkup(machine, "nvidia0 nvidiactl nvidia-uvm")) == []


def test_integrated_graphics_that_their_processor_slows_are_only_a_notice(machine, drm):
    FakeProc(machine)
    reasons = {f"card/gt/gt0/throttle_reason_{name}": 1 for name in ["status", "prochot"]}
    drm.add("i915", "8086:9A49", reasons, slot="0000:00:02.0")
    drm.add("i915", "8086:56A5", reasons)
    findings = machine.status()["findings"]
    assert [(each["gpu"], each["severity"]) for each in findings] == [(0, "warning"), (1, "notice")]


def test_the_cluster_screen_shows_a_split_amd_gpus_load(machine, cluster, live, tmp_path):
    cluster.show("green")
    (tmp_path / "red").mkdir()
    host = Machine(machine.build, tmp_path / "red")
    FakeDrm(host).mi300x({"gpu_busy_percent": 100}, partitions=2)
    cluster.serve("red", host.env)
    terminal = live("--hosts", "green,red", size=(120, 24))
    terminal.wait_for("100%")
    assert terminal.lines("100%")[-1].split()[:2] == ["red", "▇"]
