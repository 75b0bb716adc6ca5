"""The GPU kit itself: it passes on a truthful driver, and fails on one that lies."""

import getpass
import json
import re
import shutil
import signal
import socket
import subprocess
import sys

import pytest
import real_cuda
from harness import ROOT, children_of, h100, is_running, output_of, unshare, until, uses
from kit import HOPPER, UUID, Kit, script

pytestmark = pytest.mark.unsanitized
PASSED, FAILED, UNJUDGED = "passed", "failed", "could not be judged"


@pytest.fixture
def kit(machine):
    return Kit(machine)


def ending_as(outcome, results):
    return {name for name, (ended, _) in results.items() if ended == outcome}


def test_a_truthful_driver_passes_everything_without_a_network(kit):
    loopback_only = [*unshare("-n"), "sh", "-c", '/usr/sbin/ip link set lo up && exec "$@"', "sh"]
    results = kit.check(prefix=loopback_only)
    assert ending_as(PASSED, results) == set(results)
    assert len(results) == 60
    assert "with a SIMULATED driver" in kit.output
    assert re.search(r"time: nvidia-smi: [\d.]+ ms\ntime: warptop status: [\d.]+ ms", kit.output)

    called = {
        line.split(",")[1] for line in kit.archive()["full/call-times.csv"].splitlines()[1:]
    } | {"nvmlErrorString"}
    table = (ROOT / "src/probe/gpu/nvml/functions.def").read_text()
    wanted = [set(re.findall(r"nvml\w+", row)) for row in table.splitlines() if '"nvml' in row]
    assert len(wanted) > 80
    assert [names for names in wanted if not names & called] == [
        {"nvmlDeviceGetAttributes_v2"},  # these are asked of MIG instances
        {"nvmlDeviceGetMigDeviceHandleByIndex"},
        {"nvmlDeviceGetGpuInstanceId"},
        {"nvmlDeviceGetComputeInstanceId"},
        {"nvmlGpmMigSampleGet"},
    ]
    assert not [name for name in called if re.search("Set(?!Create|Wait)|Reset|Clear", name)]


def failing(function, code=999):
    return {"faults": {function: code}}


def of_processes(**changes):
    return {"processes": changes}


HALVED = ["times", 0.5]
READINGS = "readings of GPU 0"

# What the driver tells warptop, the stage to run, and every check that must then fail.
LIES = {
    "temperature": ({"temperature": ["plus", 9]}, "idle", [READINGS]),
    "no temperature": ({"temperature": None}, "idle", [READINGS]),
    "a fan that is not there": ({"fan": 0}, "idle", [READINGS]),
    "memory": ({"memory_total_mib": ["plus", 480]}, "idle", [READINGS]),
    "utilisation": ({"util": HALVED}, "full", [READINGS, "utilisation", "serve"]),
    "SM": (of_processes(sm=HALVED), "half", ["SM against pmon", "SM against the duty"]),
    "no SM": (failing("nvmlDeviceGetProcessUtil", 3), "shared", ["SM against pmon"]),
    "SM of each as of both": (
        of_processes(sm=100), "shared", ["SM against pmon", "SM against the duty"],
    ),
    "process memory": (of_processes(memory_mib=HALVED), "allocation", ["process memory"]),
    "no process memory": (of_processes(memory_mib=None), "allocation", ["process memory"]),
    "no processes": (
        {"processes": [], "util": 0, "memory_used_mib": 0},
        "allocation",
        [READINGS, "process memory", "SM against the duty", "pick"],
    ),
    "other pids": (
        of_processes(pid=["plus", 5_000_000]),
        "full",
        ["attribution", "doctor", "why"],
    ),
    "managed memory": ({"memory_used_mib": 520}, "managed", [READINGS, "managed memory"]),
    "energy": ({"energy_joules": {"per_second": HALVED}}, "half", ["energy"]),
    "no energy": (failing("nvmlDeviceGetTotalEnergy"), "idle", ["energy"]),
    "GPM": ({"gpm": {"sm_activity": HALVED}}, "half", ["GPM"]),
    "no GPM": (failing("nvmlGpmSampleGet"), "idle", ["GPM"]),
    "throttle reasons": ({"throttle": 0x4}, "half", ["throttle reasons"]),
    "no throttle reasons": ({"throttle": None}, "idle", ["throttle reasons"]),
    "a slowdown": ({"throttle": 0x41}, "idle", ["throttle reasons", "findings", "pick"]),
    "Xids": (failing("nvmlDeviceRegisterEvents"), "idle", ["Xid registration"]),
    "a repair": ({"recovery_action": 1}, "idle", ["findings", "pick", "doctor"]),
    "SM to run": (of_processes(sm=HALVED), "run", ["summary"]),
    "no processes to run": ({"processes": []}, "run", ["summary"]),
    "memory to the tracker": (of_processes(memory_mib=["times", 3]), "tracker", ["summary"]),
    "the serial number": ({"serial": "1"}, "smi", ["output"]),
}  # fmt: skip


@pytest.mark.parametrize("case", LIES)
def test_it_fails_where_the_driver_lies(kit, case):
    lie, stage, checks = LIES[case]
    kit.show(lie=lie)
    failed = ending_as(FAILED, kit.check(stage, code=1))
    assert failed == {f"{stage}: {check}" for check in checks}


def test_a_hang_is_recorded_and_its_sleeping_rank_named(kit):
    results = kit.check("hang")
    assert results["hang: why"] == (PASSED, "'hang' with the suspects [1], and code 5")
    outcome, reason = results["hang: spinning"]
    assert outcome == PASSED
    assert reason.startswith("utilisation 100%, memory bus 0%, and 125 of 700 W; ")
    assert re.search(r"rank 0 has SM 100% and CPU [1-9]", reason)
    assert "rank 1 has SM 0% and CPU 0%" in reason


def test_a_gpu_that_spins_at_high_power_fails_the_rule_for_a_hang(kit):
    kit.show(both={"power_limit_watts": 250, "power_limit_default_watts": 250})
    assert "hang: spinning" in ending_as(FAILED, kit.check("hang", code=1))


def test_without_a_power_limit_a_spin_cannot_be_judged_but_a_hang_can(kit):
    kit.show(both={"power_limit_watts": None, "power_limit_default_watts": None})
    assert ending_as(UNJUDGED, kit.check("hang")) == {"hang: spinning"}


def test_a_gpu_that_only_warptop_has_lost_is_a_failure(kit):
    kit.show(lie=failing("*", 15))
    assert "idle: readings of GPU 0" in ending_as(FAILED, kit.check("idle", code=1))


def test_a_fault_that_warptop_misses_is_a_failure(kit):
    kit.show(both={"recovery_action": 1}, lie={"recovery_action": 0})
    failed = ending_as(FAILED, kit.check("idle", code=1))
    assert failed == {"idle: findings", "idle: pick", "idle: doctor"}


def test_a_fault_that_both_see_is_no_failure_of_warptop(kit):
    kit.show(both={"remapped_rows": [0, 9, 0, 1]})
    results = kit.check("idle")
    assert ending_as(PASSED, results) == set(results)
    assert results["idle: findings"][1].startswith("needs_repair (critical)")


def test_agreeing_with_nvidia_smi_is_not_enough(kit):
    kit.show(both={"util": HALVED, "processes": {"sm": HALVED}})
    failed = ending_as(FAILED, kit.check("half", code=1))
    assert failed == {"half: utilisation", "half: SM against the duty"}


def test_what_an_old_gpu_lacks_cannot_be_judged(kit, machine):
    machine.env["LD_LIBRARY_PATH"] = machine.libraries("470", "cuda")
    unsupported = {"nvmlDeviceRegisterEvents": 3, "nvmlDeviceGetProcessUtilization": 3}
    kit.show(both={"energy_joules": None, "faults": unsupported}, driver="470.57.02")
    assert ending_as(UNJUDGED, kit.check("idle", "shared")) == {
        "idle: energy",
        "idle: GPM",
        "idle: Xid registration",
        "shared: SM against pmon",
        "shared: SM against the duty",
    }


def test_fields_that_nvidia_smi_lacks_are_left_out(kit):
    smi = kit.tools / "nvidia-smi"
    refusal = "echo 'Field \"memory.reserved\" is not a valid field to query.'; exit 2"
    script(smi, f'case "$1" in *memory.reserved*) {refusal};; esac\n{smi.read_text()}')
    assert "memory.reserved" in kit.check("idle")["idle: readings of GPU 0"][1]


def test_in_a_container_the_loads_are_known_by_being_new(kit):
    kit.show(both=of_processes(pid=["plus", 5_000_000]))
    results = kit.check("full", "run", prefix=unshare("-pf", "--mount-proc"))
    unjudged = {"full: attribution", "full: doctor", "full: why", "run: summary"}
    assert ending_as(UNJUDGED, results) == unjudged
    assert results["full: SM against the duty"] == (PASSED, "100% at a duty of 100%")


def test_a_process_that_only_the_driver_lists_is_a_failure_to_miss(kit):
    kit.show(both=of_processes(pid=["plus", 5_000_000]))
    blind = kit.machine.folder / "blind.json"
    blind.write_text(json.dumps({"gpus": [HOPPER]}))
    script(kit.folder / "warptop", f'WARPTOP_SIM_SCENE={blind} exec {kit.machine.program} "$@"')
    assert "allocation: process memory" in ending_as(FAILED, kit.check("allocation", code=1))


def test_what_a_container_hides_from_all_cannot_be_judged(kit):
    denied = {"nvmlGpmSampleGet": 4, "nvmlDeviceRegisterEvents": 4}
    sampled_elsewhere = {"sample_pid": 5_000_000, "memory_mib": None}
    kit.show(both={"faults": denied, "processes": sampled_elsewhere, "memory_used_mib": 0})
    assert ending_as(UNJUDGED, kit.check("idle", "allocation", "run")) >= {
        "idle: GPM",
        "idle: Xid registration",
        "allocation: process memory",
        "run: summary",
    }


@pytest.mark.parametrize("hidden_job", [{"util": 100}, {"memory_used_mib": 70000}])
def test_a_job_in_another_container_is_left_alone_too(kit, hidden_job):
    kit.show(both=hidden_job)
    [(outcome, reason)] = kit.check("full").values()
    assert (outcome, "in use" in reason) == (UNJUDGED, True)


def test_a_browser_is_no_job(kit, machine):
    browser = machine.folder / "chrome"
    browser.symlink_to("/bin/sleep")
    process = machine.start([browser, "600"])
    kit.show(HOPPER | {"processes": [uses(process, 300, sm=0, type="C+G")]})
    results = kit.check("idle", "half")
    assert ending_as(PASSED, results) == set(results)


def test_under_mig_the_load_goes_to_an_instance(kit):
    instance = {"profile": "3g.40gb", "memory_total_mib": 40000, "engines": [60, 3, 0, 3, 0, 3]}
    kit.show(HOPPER | {"mig": [instance, instance]})
    results = kit.check("full", "allocation")
    assert ending_as(UNJUDGED, results) == {
        "full: utilisation",
        "full: doctor",
        "full: why",
        "full: SM against pmon",
        "full: SM against the duty",
        "allocation: SM against the duty",
    }
    assert_replays(kit, "full")


def test_a_gpu_with_a_job_is_left_alone_unless_it_is_named(kit, machine):
    kit.show(HOPPER | {"processes": [uses(machine.process())]}, cuda_log=str(machine.log))
    results = kit.check("idle", "half", "run")
    assert ending_as(UNJUDGED, results) >= {"half: all", "run: all", "idle: utilisation"}
    assert results["idle: pick"][0] == PASSED
    assert not machine.log.exists()

    shutil.rmtree(kit.out)
    results = kit.check("half", more=["--gpu", "0"])
    assert results["half: SM against pmon"][0] == PASSED
    assert results["half: SM against the duty"][0] == UNJUDGED


@pytest.mark.parametrize(
    ("mode", "env", "words"),
    [(2, {}, "prohibits"), (3, {}, "only one"), (0, {"CUDA_VISIBLE_DEVICES": ""}, "leaves no GPU")],
)
def test_loads_that_are_not_allowed_cannot_be_judged(kit, machine, mode, env, words):
    machine.env |= env
    kit.show(both={"compute_mode": mode})
    [(outcome, reason)] = kit.check("shared").values()
    assert (outcome, words in reason) == (UNJUDGED, True)


def test_a_load_that_does_not_start_is_a_failure(kit):
    kit.show(faults={"cuDevicePrimaryCtxRetain": 2})
    assert kit.check("half", code=1) == {"half: all": (FAILED, "gpu_load ended early, with code 1")}
    assert "cuDevicePrimaryCtxRetain failed with code 2" in kit.output


def test_a_driver_that_crashes_still_leaves_an_archive(kit):
    kit.show(lie=failing("nvmlDeviceGetAccountingMode", "crash"))
    results = kit.check("idle", code=1)
    assert ending_as(FAILED, results) == {"idle: raw replies"}
    assert results["idle: energy"][0] == UNJUDGED


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_an_interruption_ends_the_loads_and_keeps_the_results(kit, machine, ending):
    process = kit.start("--only", "smi", "full")
    state = machine.folder / "truth.json"
    [load] = until(lambda: json.loads(state.read_text())["gpus"][0]["processes"])
    started = [load["pid"], *children_of(process.pid)]
    process.send_signal(ending)
    assert process.wait() == 130
    until(lambda: not any(map(is_running, started)))
    assert "smi: output: passed" in kit.archive()["results.txt"]


@pytest.mark.parametrize(
    ("smi", "words"),
    [
        (None, "nvidia-smi is not on the PATH"),
        ("warptop", "is a link to warptop"),
        ("echo No devices were found; exit 6", "lists no GPU: No devices were found"),
    ],
)
def test_without_a_reference_it_says_that_it_did_not_run(kit, smi, words):
    path = kit.tools / "nvidia-smi"
    path.unlink()
    if smi == "warptop":
        path.symlink_to(kit.folder / "warptop")
    elif smi:
        script(path, smi)
    process = kit.start()
    assert words in process.communicate()[0]
    assert (process.returncode, list(kit.out.iterdir())) == (3, [])


def without_times(replies):
    """What a replay must give again. Counters and times move on, and GPM's handles differ."""
    moving = ["Samples", "ViolationStatus", "ProcessUtilization"]
    return [
        (reply["function"], reply["code"], reply.get("values"))
        for reply in replies
        if not reply["function"].endswith(tuple(moving))
    ]


def assert_replays(kit, stage):
    files, machine = kit.archive(), kit.machine
    (machine.folder / "scene.json").write_text(files[f"{stage}/scene.json"])
    env = machine.env | {"PYTHONPATH": str(kit.folder / "python")}
    again = json.loads(output_of(sys.executable, "-m", "gpu_check.probe", "1", env=env))
    first = json.loads(files[f"{stage}/replies.json"])
    assert without_times(again["system"]) == without_times(first["system"])
    for one, other in zip(first["gpus"], again["gpus"], strict=True):
        assert without_times(one["replies"]) == without_times(other["replies"])
        for slots in zip(one["mig"] or [], other["mig"] or [], strict=True):
            assert without_times(slots[0]) == without_times(slots[1])

    then, now = json.loads(files[f"{stage}/warptop.json"])[-1], machine.status("--window", 0.5)
    keys = ["pid", "gpu_memory_bytes", "sm_percent"]
    assert [[row[key] for key in keys] for row in now["processes"]] == [
        [row[key] for key in keys] for row in then["processes"]
    ]
    for key, value in then["gpus"][0].items():
        assert key in ("energy_joules", "mig") or now["gpus"][0][key] == value, key


def test_the_archive_names_nobody_and_the_simulator_replays_it(kit, machine):
    rich = h100(
        **HOPPER, fan=40, memory_temperature=55, bar1_total_mib=256, bar1_used_mib=5, jpeg=0,
        temperature_margin=30, slowdown_margin=-2, ecc_mode=[1, 1], repair_pending=[0, 0],
        memory_unrepairable=0, sram_threshold_exceeded=0, power_cap_seconds=12.5, pci_class=[3, 2],
        vbios="96.00", compute_capability=[9, 0], samples={"util": [1, 2]},
        faults={"nvmlDeviceGetTemperatureV": 25, "nvmlDeviceGetPowerManagementLimit": 4},
        power_limit_min_watts=200, power_limit_max_watts=700,
        processes=[uses(machine.process("/home/ada/secret-plan.py"), 90, sm=0, type="C+G")],
    )  # fmt: skip
    kit.show(rich)
    kit.check("idle", "half", "smi")
    [path] = kit.out.iterdir()
    assert path.stat().st_size < 100_000
    text = "".join(kit.archive().values())
    private = [UUID[4:], HOPPER["serial"], "secret", getpass.getuser(), str(machine.folder)]
    assert not [word for word in private if word in text]
    assert not re.search(rf"\b{re.escape(socket.gethostname())}\b", text)
    assert_replays(kit, "half")


def test_the_load_allocates_touches_and_rests(machine):
    machine.show(h100(), cuda_log=str(machine.log))
    load = machine.build / "tests/gpu/gpu_load"
    shape = ["--duty", "25", "--hold", "3", "--managed", "2", "--seconds", "0.4"]
    assert output_of(load, *shape, env=machine.env) == "running\n"
    lines = machine.log.read_text().splitlines()
    assert lines[:4] == ["context 0", "allocate 3145728", "manage 2097152", "touch 512"]
    assert set(lines[4:]) == {"spin 5000000"}
    assert len(lines[4:]) <= 21  # each takes 5 ms, and then rests for at least 15
    assert subprocess.run([load, "--duty", "half"], capture_output=True).returncode == 2


@pytest.mark.parametrize(
    ("kernel", "lines"), [("sweep", {"sweep 131072"}), ("await", {"set 1", "await 2048"})]
)
def test_the_load_runs_other_kernels_on_its_memory_until_its_time_is_up(machine, kernel, lines):
    machine.show(h100(), cuda_log=str(machine.log))
    load = [machine.build / "tests/gpu/gpu_load", "--duty", "100", "--kernel", kernel]
    output_of(*load, "--hold", "2", "--seconds", "0.1", env=machine.env)
    assert set(machine.log.read_text().splitlines()) == {"context 0", "allocate 2097152", *lines}
    assert subprocess.run(load, capture_output=True).returncode == 2


def test_the_kernels_assemble(machine):
    source, binary = machine.folder / "kernels.ptx", machine.folder / "kernels.cubin"
    source.write_text(output_of(machine.build / "tests/gpu/gpu_load", "--kernels"))
    output_of(real_cuda.ptxas(), "--warning-as-error", "-arch", "sm_90", source, "-o", binary)
    assert b"spin" in binary.read_bytes()
