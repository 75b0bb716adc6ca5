"""The verdicts on real, healthy machines' readings: as captured, and under full load."""

import re
from typing import NamedTuple

import pytest
from captures import FOLDER, NAMES, Capture
from harness import MIB, kinds, uses
from xml_captures import XmlCapture


class Verdict(NamedTuple):
    occupant: str | None = None  # the job that keeps `pick` away
    notices: tuple[str, ...] = ()


MACHINES = {
    ("rtx-2080-super__610", "idle"): Verdict(),
    ("rtx-2080-super__610", "load"): Verdict("ffmpeg"),
    ("rtx-4080-super__595", "idle"): Verdict(),  # its compositor has a compute context
    ("rtx-4080-super__595", "load"): Verdict("ffmpeg"),
    ("h100-80gb-hbm3__590", "idle"): Verdict(),
    ("h100-80gb-hbm3__590", "load"): Verdict("memhog"),
    ("h100-mig__590", "idle"): Verdict(),
    ("h100-mig__590", "load"): Verdict(),  # three of its four instances are empty
    ("a100-sxm4-v12", "xml"): Verdict(),
    ("a10g", "xml"): Verdict(),  # the cloud gives it 8 of 16 lanes, as it does the T4
    ("gtx-1660-ti", "xml"): Verdict(),
    ("quadro-p2000-v12", "xml"): Verdict(),
    ("quadro-p400", "xml"): Verdict(),
    ("rtx-3080-v12", "xml"): Verdict(),
    ("rtx-4000-sff-ada-v13", "xml"): Verdict("python", ("unattributed_memory",)),
    ("tesla-t4", "xml"): Verdict("python"),
}
each_machine = pytest.mark.parametrize(("name", "state"), MACHINES)


def capture_of(machine, name, state):
    capture = XmlCapture(machine, name) if state == "xml" else Capture(machine, name, state)
    driver = int(capture.versions()[0].split(".")[0])
    machine.env["LD_LIBRARY_PATH"] = machine.libraries("418" if driver < 450 else "580", "cuda")
    return capture


def justify(finding, gpu, processes):
    """Fails unless the machine's own figures bear the finding out."""
    assert finding["severity"] == "notice", finding
    listed = sum(process["memory_mib"] for process in processes)
    if finding["kind"] == "unattributed_memory":
        unlisted = gpu["memory_used_mib"] - listed
        assert unlisted > 2048
        assert f"{unlisted / 1024:.1f} GiB" in finding["message"]
        assert "desktop" in finding["message"]
    else:
        assert finding["kind"] == "memory_nearly_full"
        parts = gpu.get("mig", [gpu])
        assert any(part["memory_free_mib"] < 0.05 * part["memory_total_mib"] for part in parts)


def assert_healthy(machine, doctor, live, gpu, processes):
    """Returns the snapshot, on which every view must agree."""
    snapshot = machine.status()
    assert [(each["health"], each["name"]) for each in snapshot["gpus"]] == [("ok", gpu["name"])]
    for finding in snapshot["findings"]:
        justify(finding, gpu, processes)
    assert {check["verdict"] for check in doctor()["checks"]} == {"ok"}

    notes = [f"note: {finding['message']}"[:60] for finding in snapshot["findings"]]
    terminal = live(size=(160, 50), ready=f"{gpu['temperature']:.0f}°C")
    terminal.wait_for(*notes)
    status = machine.run("status", "--color", "always", env={"TERM": "xterm-256color"}).stdout
    for drawn in [status, terminal.text("-e")]:
        assert not re.search(r"38;5;(166|196)m", drawn), drawn
        assert drawn.count("note: ") == len(notes)
    return snapshot


def test_no_machine_is_left_out(machine):
    capture_of(machine, "a10g", "xml")
    assert len(list(FOLDER.glob("linux-*.txt"))) == len(NAMES)
    names = {path.stem for path in FOLDER.with_name("nvidia-smi-xml").glob("*.xml")}
    assert {name for name, _ in MACHINES} == names | set(NAMES)


@each_machine
def test_as_captured(machine, doctor, live, name, state):
    capture, verdict = capture_of(machine, name, state), MACHINES[name, state]
    gpu, processes = capture.gpu(), capture.processes()
    capture.show(gpu, processes)
    snapshot = assert_healthy(machine, doctor, live, gpu, processes)
    assert tuple(kinds(snapshot)) == verdict.notices
    assert snapshot["gpus"][0]["memory_used_bytes"] == gpu["memory_used_mib"] * MIB

    picked = machine.run("pick", code=3 if verdict.occupant else 0)
    if verdict.occupant:
        pid = int(re.search(r"in use by pid (\d+)", picked.stderr)[1])
        [row] = [row for row in snapshot["processes"] if row["pid"] == pid]
        assert verdict.occupant in row["command"]
    else:
        busy = {row["mig_uuid"] for row in snapshot["processes"]}
        free = [mig["uuid"] for mig in snapshot["gpus"][0]["mig"] if mig["uuid"] not in busy]
        assert picked.stdout.strip() in (free or [gpu["uuid"]])


def under_full_load(capture, gpu, processes):
    """A trainer takes nearly all free memory, and the card runs into its default power limit.

    That halves a 70 W card's clock. The link wakes up to its full speed, on the lanes that it has.
    """
    for pid, part in enumerate(gpu.get("mig", [gpu]), 900_000):
        part.setdefault("memory_free_mib", part["memory_total_mib"] - part["memory_used_mib"])
        taken = part["memory_free_mib"] * 0.97 // 1
        part["memory_used_mib"] += taken
        part["memory_free_mib"] -= taken
        if part is not gpu:
            gpu["memory_used_mib"] += taken
            gpu["memory_free_mib"] -= taken
        instance = str(part.get("gpu_instance", "N/A"))
        processes.append(uses(capture.proc.add(pid), taken, sm=99, type="C", on=instance))

    limit = gpu.get("power_limit_watts", 0)
    gpu |= {"pstate": 0, "pcie_generation": gpu["pcie_generation_max"], "throttle": 0x4}
    gpu |= {"temperature": gpu.get("target_temperature", 82)}
    gpu |= {"sm_clock": gpu["sm_clock_max"] * (0.5 if limit <= 75 else 0.8) // 1}
    gpu |= {"power_watts": limit * 0.99} if limit else {}
    gpu |= {"util": 100, "memory_bus": 70} if "util" in gpu else {}


@each_machine
def test_under_full_load(machine, doctor, live, name, state):
    capture = capture_of(machine, name, state)
    gpu, processes = capture.gpu(), capture.processes()
    under_full_load(capture, gpu, processes)
    capture.show(gpu, processes)
    snapshot = assert_healthy(machine, doctor, live, gpu, processes)
    assert set(kinds(snapshot)) == {"memory_nearly_full", *MACHINES[name, state].notices}
    assert "in use by pid" in machine.run("pick", code=3).stderr


@each_machine
def test_a_fault_on_the_same_machine_is_not_missed(machine, doctor, name, state):
    capture = capture_of(machine, name, state)
    capture.show(capture.gpu() | {"retirement_pending": 1}, capture.processes())
    snapshot = machine.status()
    assert (snapshot["gpus"][0]["health"], kinds(snapshot)[0]) == ("faulty", "needs_repair")
    assert not doctor(code=1)["ok"]
    assert snapshot["findings"][0]["message"] in machine.run("pick", code=3).stderr


def test_a_desktop_alone_is_no_warning(machine):
    capture = capture_of(machine, "rtx-4000-sff-ada-v13", "xml")
    gpu, desktop = capture.gpu(), [each for each in capture.processes() if each["type"] != "C"]
    capture.show(gpu, desktop)
    [finding] = machine.status()["findings"]
    justify(finding, gpu, desktop)
