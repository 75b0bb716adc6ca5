"""Findings in the built program. tests/unit/test_findings.c has the rules that need time."""

import pytest
from fake_proc import FakeProc
from harness import h100, is_running, kinds, unshare, until, uses

RANKS = {"OMPI_COMM_WORLD_SIZE": 2, "PMIX_NAMESPACE": "7"}


@pytest.mark.parametrize(
    ("readings", "kind", "message"),
    [
        (
            {"ecc_uncorrected": 2},
            "ecc",
            "GPU 0 has had 2 uncorrected memory errors since the driver loaded",
        ),
        (
            {"util": 100, "throttle": 0x40, "sm_clock": 900, "temperature": 91},
            "throttled",
            "GPU 0 is slowed by heat to 900 of 1980 MHz, at 91°C",
        ),
        (
            {
                "util": 100,
                "throttle": 4,
                "sm_clock": 700,
                "power_limit_watts": 200,
                "power_limit_default_watts": 700,
            },
            "throttled",
            "GPU 0 is slowed by its power cap to 700 of 1980 MHz: "
            "the limit is 200 W, and the default 700 W",
        ),
        (
            {"util": 90, "pcie_width": 4},
            "pcie_degraded",
            "GPU 0 is busy on a PCIe gen 5 x4 link, though it can take x16",
        ),
        (
            {"memory_used_mib": 20480},
            "unattributed_memory",
            "GPU 0 has 20.0 GiB in use that no listed process explains; "
            "'warptop ps --all' shows who may hold it",
        ),
        (
            {"processes": [uses(5_000_000, 80896)]},
            "memory_nearly_full",
            "GPU 0 is nearly full: 79.0 GiB used and 183 MiB free",
        ),
    ],
)
def test_what_one_moment_shows_and_that_it_clears(machine, readings, kind, message):
    machine.show(h100(**readings))
    snapshot = machine.status()
    [finding] = snapshot["findings"]
    assert (finding["kind"], finding["message"], finding["gpu"]) == (kind, message, 0)
    assert (finding["gpu_uuid"], finding["host"]) == (
        snapshot["gpus"][0]["uuid"],
        snapshot["host"]["name"],
    )
    line = f"{'note:' if finding['severity'] == 'notice' else '!'} {message}\n"
    assert line in machine.run("status").stdout
    assert line in machine.run("jobs", "--window", 0).stdout

    stream = machine.stream(interval=0.1)
    assert kinds(stream.next()) == [kind]
    machine.show(h100())
    stream.until(lambda s: not s["findings"])


@pytest.mark.parametrize(
    "readings",
    [
        {"pcie_generation": 1, "throttle": 1, "sm_clock": 210},
        {"util": 100, "throttle": 4, "sm_clock": 1700},
        {"memory_used_mib": 300},
        {"ecc_corrected": 9},
    ],
)
def test_what_is_normal(machine, readings):
    machine.show(h100(**readings))
    assert kinds(machine.status()) == []


@pytest.mark.parametrize(
    ("visible", "neighbour", "flagged"),
    [(None, [], True), ("0,1", [], True), ("0", [], False), (None, [uses(5_000_000)], False)],
)
def test_ranks_that_share_a_gpu(machine, visible, neighbour, flagged):
    proc = FakeProc(machine)
    env = RANKS | ({"CUDA_VISIBLE_DEVICES": visible} if visible else {})
    ranks = [uses(proc.add(10 + rank, env=env | {"OMPI_COMM_WORLD_RANK": rank})) for rank in (0, 1)]
    machine.show(h100(processes=ranks), h100(processes=neighbour))
    messages = [finding["message"] for finding in machine.status("-g", 0)["findings"]]
    assert messages == ["2 ranks of openmpi:7 share GPU 0 while GPU 1 is idle"] * flagged
    assert ("share GPU 0" in machine.run("status").stdout) == flagged


def test_a_stray_context_on_gpu_0_is_not_sharing(machine):
    proc = FakeProc(machine)
    first, second = (
        proc.add(10 + rank, env=RANKS | {"OMPI_COMM_WORLD_RANK": rank}) for rank in (0, 1)
    )
    machine.show(
        h100(processes=[uses(first, 9000), uses(second, 500, sm=0)]),
        h100(processes=[uses(second, 9000)]),
        h100(),
    )
    assert kinds(machine.status("--window", 2)) == []


def test_an_idle_notebook_needs_watching(machine):
    kernel = FakeProc(machine).add(
        11, "python -m ipykernel_launcher", env={"JPY_SESSION_NAME": "eda.ipynb"}
    )
    machine.show(h100(processes=[uses(kernel, 61440, sm=0)]))
    assert kinds(machine.status()) == []
    [finding] = machine.json("jobs")["findings"]
    assert finding["message"].startswith(
        "eda.ipynb (root, pid 11) holds 60.0 GiB on GPU 0, idle for "
    )
    assert (finding["kind"], finding["pid"], finding["job_id"]) == ("idle_holder", 11, "jupyter:11")


HOLDERS = """
import ctypes, subprocess, threading
subprocess.check_call("mount -t tmpfs none /dev".split())
subprocess.check_call("truncate -s 4096 nvidia0 nvidia5 nvidiactl".split(), cwd="/dev")

def orphan(*devices, mapped=False, defunct=False):
    reader, writer = os.pipe()
    if not os.fork():
        if not os.fork():
            for fd in [os.open(f"/dev/nvidia{device}", os.O_RDWR) for device in devices]:
                if mapped:
                    ctypes.CDLL(None).mmap(None, 4096, 1, 1, fd, 0)
                    os.close(fd)
            os.write(writer, b"%d" % os.getpid())
            if defunct:
                threading.Thread(target=time.sleep, args=[600]).start()
                ctypes.CDLL(None).pthread_exit(None)
            time.sleep(600)
        os._exit(0)
    return int(os.read(reader, 20))

print(json.dumps([orphan(0, 5, "ctl"), orphan(5, mapped=True), orphan("ctl", defunct=True),
    orphan(0, 5)]))"""


@pytest.fixture
def holders(machine):
    """Real orphans that hold stand-ins for the device files. GPU 1 has minor number 5."""
    _, pids = machine.python(HOLDERS, env={"PATH": "/usr/bin:/bin"}, prefix=unshare("-m"))
    until(lambda: not is_running(pids[2]))  # its first thread has ended
    machine.show(h100(processes=[uses(pids[3])]), h100(minor=5, memory_used_mib=30000))
    return pids


def test_ps_all_shows_who_may_hold_the_memory(machine, holders):
    opener, mapper, controller, listed = holders
    rows = [row for row in machine.ps("--all") if row["pid"] in holders]
    assert {(row["pid"], row["gpu"], row["type"]) for row in rows} == {
        (listed, 0, "C"),
        (opener, 0, "H"),
        (opener, 1, "H"),
        (mapper, 1, "H"),
        (controller, None, "H"),
    }
    assert {row["gpu_memory_bytes"] for row in rows if row["type"] == "H"} == {None}
    assert "may hold" in machine.run("ps", "--all", "-p", mapper).stdout
    assert [row["pid"] for row in machine.ps()] == [listed]


def test_the_live_view_shows_holders_so_that_they_can_be_ended(machine, holders, live):
    terminal = live(size=(120, 40), ready="may hold it")
    mapper = holders[1]
    terminal.type(f"/{mapper}\n")
    terminal.wait_for("(may hold)")
    terminal.press("k", "Enter")
    terminal.wait_for(f"Send SIGTERM to {mapper} ")
    terminal.press("y")
    terminal.wait_for("No process matches")


def test_ranks_that_pause_are_not_idle_holders(machine):
    proc = FakeProc(machine)
    ranks = [proc.add(10 + rank, env=RANKS | {"OMPI_COMM_WORLD_RANK": rank}) for rank in (0, 1)]
    machine.show(*[h100(processes=[uses(rank, 50000, sm=0)]) for rank in ranks])
    assert kinds(machine.json("jobs")) == []


def test_a_card_of_another_model_is_not_one_that_ranks_should_use(machine):
    proc = FakeProc(machine)
    ranks = [
        uses(proc.add(10 + rank, env=RANKS | {"OMPI_COMM_WORLD_RANK": rank})) for rank in (0, 1)
    ]
    machine.show(h100(processes=ranks), h100(name="Quadro P400"), h100(recovery_action=1))
    assert kinds(machine.status()) == ["needs_repair"]


def full_instance(pid):
    return {"memory_total_mib": 1000, "processes": [uses(pid, 990)]}


def test_a_finding_keeps_its_id_and_its_start(machine):
    hot = {"util": 100, "throttle": 0x40, "ecc_uncorrected": 1}
    split = h100(mig=[full_instance(5_000_000), full_instance(5_000_001)])
    machine.show(h100(**hot), h100(**hot), split)
    stream = machine.stream(interval=3)
    first = stream.next()
    assert {finding["since"] for finding in first["findings"]} == {first["time"]}
    assert len({finding["id"] for finding in first["findings"]}) == 6

    machine.show(h100(**hot, sm_clock=800), h100(**hot), split)
    later = stream.until(lambda s: s["gpus"][0]["sm_clock_mhz"] == 800)
    for snapshot, keys in [(later, ["id", "since"]), (machine.status(), ["id"])]:
        for key in keys:
            assert [f[key] for f in snapshot["findings"]] == [f[key] for f in first["findings"]]


def test_the_gravest_come_first_with_their_cures(machine):
    machine.show(
        h100(mig=[full_instance(5_000_000)]), h100(memory_used_mib=9000), h100(recovery_action=2)
    )
    critical, warning, notice = machine.status()["findings"]
    assert machine.run("status").stdout.splitlines()[6:11] == [
        f"! {critical['message']}",
        f"  {critical['cure']}",
        f"! {warning['message']}",
        f"  {warning['cure']}",
        f"note: {notice['message']}",
    ]


def test_recordings_and_reports_keep_all_of_a_finding(machine):
    machine.show(h100(remapped_rows=[0, 9, 0, 1]))
    machine.run("record", "-o", "r", "-d", 0.05, "--duration", 0.2)
    [live], report = machine.status()["findings"], machine.json("report", "r")
    [recorded] = report["findings"]
    assert [recorded[key] for key in ("id", "severity", "cure", "since")] == [
        *(live[key] for key in ("id", "severity", "cure")),
        report["start_time"],
    ]


def test_ignore_hides_kinds_but_not_their_effect_on_health(machine):
    machine.show(h100(ecc_uncorrected=1, memory_used_mib=9000, recovery_action=1))
    hide = ["--ignore", "ecc, unattributed_memory", "--ignore", "gpu_unused"]
    machine.run("record", "-o", "r", "-d", 0.05, "--duration", 0.1)
    for shown in (
        machine.status(*hide),
        machine.json("jobs", "--window", 0, *hide),
        machine.stream(*hide).next(),
        machine.json("report", "r", *hide),
    ):
        assert kinds(shown) == ["needs_repair"]
    assert machine.status("--ignore", "ecc,needs_repair")["gpus"][0]["health"] == "faulty"
    assert "no GPU use" in machine.run("run", "--", "true").stderr
    assert "no GPU use" not in machine.run("run", *hide, "--", "true").stderr
    error = machine.run("status", "--ignore", "eccs", code=2).stderr
    assert ("not 'eccs'" in error, "needs_repair, ecc, xid" in error) == (True, True)
