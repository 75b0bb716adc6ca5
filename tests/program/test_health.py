"""One verdict on each GPU, on which findings, doctor, pick and the alert rules agree."""

import re
import subprocess

import pytest
import yaml
from fake_proc import FakeProc
from harness import ROOT, h100, kinds, uses
from servers import Server, tool

CAPPED = {"util": 100, "throttle": 0x4, "power_limit_default_watts": 700}
HOT = {"util": 100, "throttle": 0x20, "temperature": 87}
LAPTOP = {"name": "NVIDIA GeForce RTX 4070 Laptop GPU", "slowdown_temperature": None}
GH200 = {"name": "NVIDIA GH200 480GB", "pcie_generation": 4, "pcie_width": 1}
T4 = {
    "name": "Tesla T4", "util": 100, "pcie_width": 8, "throttle": 0x4, "sm_clock": 900,
    "sm_clock_max": 1590, "power_watts": 69, "power_limit_watts": 70,
    "power_limit_default_watts": 70,
}  # fmt: skip


def failing(code, *functions):
    return {"faults": {f"nvmlDeviceGet{function}": code for function in functions}}


REPAIR = ("needs_repair", "critical")
SLOWED = ("throttled", "warning")
SLOWED_AS_USUAL = ("throttled", "notice")
NOTHING = (None, None, None)

# The readings, and the kind, the severity and some words of the one finding that they call for.
CASES = {
    "remapping failed": ({"remapped_rows": [0, 9, 0, 1]}, *REPAIR, "needs replacing"),
    "remapping failed and pending": ({"remapped_rows": [0, 9, 1, 1]}, *REPAIR, "needs replacing"),
    "remapping pending": ({"remapped_rows": [1, 0, 1, 0]}, *REPAIR, "row waits"),
    "retirement pending": ({"retirement_pending": 1}, *REPAIR, "page waits"),
    "channel repair pending": ({"repair_pending": [1, 0]}, *REPAIR, "needs a reset"),
    "TPC repair pending": ({"repair_pending": [0, 1]}, *REPAIR, "needs a reset"),
    "unrepairable memory": ({"memory_unrepairable": 1}, *REPAIR, "needs replacing"),
    "SRAM errors": ({"sram_threshold_exceeded": 1}, *REPAIR, "needs replacing"),
    "reset required": (failing(16, "Temperature", "PerformanceState"), *REPAIR, "needs a reset"),
    "reset required by one call": (failing(16, "PerformanceState"), *REPAIR, "needs a reset"),
    "reset required by a list": (failing(16, "ComputeRunning"), *REPAIR, "needs a reset"),
    "power cables": (failing(8, "PowerUsage"), *REPAIR, "external power"),
    "corrupt infoROM": (failing(14, "TotalEccErrors"), *REPAIR, "infoROM"),
    **{
        f"recovery action {action}": ({"recovery_action": action}, *REPAIR, words)
        for action, words in enumerate(
            ["a reset", "a reboot", "traffic", "a reset", "IMEX", "bus", "a reboot", "not know"], 1
        )
    },
    "a later recovery action": ({"recovery_action": 12}, *REPAIR, "not know"),
    "uncorrected errors": ({"ecc_uncorrected": 1}, "ecc", "critical", "1 uncorrected"),
    "lost": ({"faults": {"*": 15}}, "gpu_lost", "critical", "is lost"),
    "hardware heat": ({"util": 100, "throttle": 0x48, "sm_clock": 1900}, *SLOWED, "heat"),
    "the brake while idle": ({"throttle": 0x89, "sm_clock": 345}, *SLOWED, "brake"),
    "far too hot": (HOT | {"sm_clock": 1100}, *SLOWED, "heat to 1100 of 1980 MHz, at 87°C"),
    "hot while idle": (HOT | {"util": 0, "sm_clock": 345}, *SLOWED, "heat"),
    "a cap far under the default": (
        CAPPED | {"sm_clock": 700, "power_limit_watts": 200, "power_watts": 199},
        *SLOWED,
        "the limit is 200 W, and the default 700 W",
    ),
    "capped at little power": (CAPPED | {"sm_clock": 345}, *SLOWED, "draws only 72 of 700 W"),
    "a cap somewhat under the default": (
        CAPPED | {"sm_clock": 1100, "power_limit_watts": 560, "power_watts": 559},
        *SLOWED_AS_USUAL,
        "the limit is 560 W",
    ),
    "at its target temperature": (HOT | {"sm_clock": 1750}, *SLOWED_AS_USUAL, "heat"),
    "a hot laptop": (HOT | LAPTOP | {"sm_clock": 900}, *SLOWED_AS_USUAL, "heat"),
    "a laptop on its battery": (
        CAPPED | LAPTOP | {"sm_clock": 600, "power_limit_watts": 35, "power_watts": 34},
        *SLOWED_AS_USUAL,
        "its power cap",
    ),
    "an enclosure's four lanes": ({"util": 90, "pcie_width": 4}, "pcie_degraded", "notice", "x16"),
    "GH200's cached files": (
        GH200 | {"memory_used_mib": 40000},
        "unattributed_memory",
        "notice",
        "files that Linux has cached",
    ),
    "a busy GH200": (GH200 | {"util": 100}, *NOTHING),
    "a cloud T4": (T4, *NOTHING),
    "a T4 whose default is not known": (T4 | {"power_limit_default_watts": None}, *NOTHING),
    "a cold, idle laptop": (LAPTOP | {"throttle": 0x25, "sm_clock": 210}, *NOTHING),
    "a laptop's four lanes": (LAPTOP | {"util": 90, "pcie_width": 4}, *NOTHING),
    "clocks that are changing": ({"throttle": 0x9}, *NOTHING),
    "rows that were remapped": ({"remapped_rows": [3, 2, 0, 0], "recovery_action": 0}, *NOTHING),
    "errors of long ago": ({"ecc_uncorrected_lifetime": 4, "ecc_corrected": 90}, *NOTHING),
}
HEALTH = {"critical": "faulty", "warning": "degraded", "notice": "ok", None: "ok"}
VERDICT = {"faulty": "problem", "degraded": "warning", "ok": "ok"}


@pytest.mark.parametrize("case", CASES)
def test_findings_doctor_and_pick_agree(machine, doctor, case):
    readings, kind, severity, words = CASES[case]
    machine.show(h100(**readings))
    snapshot = machine.status(code=None)
    found = [(f["kind"], f["severity"], words in f["message"]) for f in snapshot["findings"]]
    assert found == [(kind, severity, True)] * bool(kind)
    health = snapshot["gpus"][0]["health"]
    assert health == HEALTH[severity]

    report = doctor(code=4 if kind == "gpu_lost" else 1 if health == "faulty" else 0)
    picked = machine.run("pick", "--min-free", "1G", code=0 if health == "ok" else 3)
    assert report["ok"] == (health != "faulty")
    assert {check["verdict"] for check in report["checks"]} == {"ok", VERDICT[health]}
    for finding in snapshot["findings"]:
        said = {key: finding[key] for key in ("message", "cure")}
        assert {"name": "gpus", "verdict": VERDICT[health], **said} in report["checks"]
        assert (finding["message"] in picked.stderr) == (health != "ok")

    alarms = re.search(
        r"38;5;(166|196)m",
        machine.run(
            "status", "--color", "always", env={"TERM": "xterm-256color"}, code=None
        ).stdout,
    )
    assert bool(alarms) == (health != "ok")


def test_the_alert_rules_agree_too(machine):
    gpus = [h100(**{"name": case} | readings) for case, (readings, *_) in CASES.items()]
    machine.show(*gpus)
    lines = re.findall(
        r"(?m)^(warptop_(?:gpu|finding|up)\S*?(?:\{.*\})?) (\S+)$", Server(machine).metrics().text
    )
    healths = [HEALTH[severity] for _, _, severity, _ in CASES.values()]
    expected = [
        {"labels": f'{{gpu="{index}",severity="{severity}"}}', "value": 1}
        for index, (_, _, severity, _) in enumerate(CASES.values())
        if healths[index] != "ok"
    ]
    firing = 'group by (gpu, severity) (ALERTS{alertstate="firing"})'
    faulty = 'count(warptop_gpu_health{state="faulty"} == 1)'
    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": f"{value}+0x20"} for name, value in lines],
        "promql_expr_test": [
            {"expr": firing, "eval_time": "15m", "exp_samples": expected},
            {
                "expr": faulty,
                "eval_time": "1m",
                "exp_samples": [{"labels": "{}", "value": healths.count("faulty")}],
            },
        ],
    }
    path = machine.folder / "test.yml"
    path.write_text(
        yaml.dump({"rule_files": [str(ROOT / "packaging/alerts.yml")], "tests": [test]})
    )
    done = subprocess.run([tool("promtool"), "test", "rules", path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_broken_gpu_is_passed_over_for_the_next(machine):
    """eks-node-monitoring-agent#245"""
    machine.show(h100(remapped_rows=[0, 9, 0, 1]), h100())
    assert machine.run("pick", "--indices").stdout == "1\n"


def test_a_gpu_that_refuses_everything_until_a_reset(machine):
    machine.show(h100(faults={"*": 16}))
    assert kinds(machine.status(code=4)) == ["gpu_lost", "needs_repair"]


def test_a_repair_is_noticed_and_clears(machine):
    stream = machine.stream(interval=3)
    assert stream.next()["gpus"][0]["health"] == "ok"
    machine.show(h100(**failing(16, "Temperature")))
    stream.until(lambda s: (kinds(s), s["gpus"][0]["health"]) == (["needs_repair"], "faulty"))
    machine.show(h100())
    stream.until(lambda s: (kinds(s), s["gpus"][0]["health"]) == ([], "ok"))


XIDS = [
    # As they come; the severity; the one that is reported; words of its message, and of its cure.
    ([13], "notice", 13, "a program's", "Restart the program"),
    ([31, 43], "notice", 43, "a program's", "Restart the program"),
    ([32], "notice", 32, "a program's", "Restart the program"),
    ([45], "notice", 45, "cleaned up", "earlier Xid"),
    ([63], "notice", 63, "replacement", "Nothing"),
    ([92], "notice", 92, "correcting", "Nothing"),
    ([94], "warning", 94, "hardware memory error", "Restart that job"),
    ([999], "warning", "unknown", "ago", "catalogue"),
    ([171], "warning", 171, "ago", "catalogue"),
    ([79], "critical", 79, "fell off the bus", "reboot"),
    ([13, 48, 63, 45, 45], "critical", 48, "double-bit", "reset"),
    *(
        ([code], "critical", code, ": ", "reset")
        for code in (62, 64, 74, 95, 109, 119, 120, 140, 143)
    ),
]


def test_what_each_xid_means(machine):
    machine.show(*[h100()] * len(XIDS))
    stream = machine.stream(interval=0.05)
    stream.until(lambda s: all(gpu["xid_count"] == 0 for gpu in s["gpus"]))
    machine.show(*[h100(xids=codes) for codes, *_ in XIDS])
    counts = [len(codes) for codes, *_ in XIDS]
    snapshot = stream.until(lambda s: [gpu["xid_count"] for gpu in s["gpus"]] == counts)
    findings = sorted(snapshot["findings"], key=lambda finding: finding["gpu"])
    for gpu, finding, row in zip(snapshot["gpus"], findings, XIDS, strict=True):
        _, severity, code, meaning, cure = row
        assert (finding["severity"], gpu["health"]) == (severity, HEALTH[severity])
        assert f"reported Xid {code} " in finding["message"]
        assert (meaning in finding["message"], cure in finding["cure"]) == (True, True)
        assert ("program" in finding["message"]) == (code in (13, 31, 32, 43))
        assert finding["since"] == gpu["xid_gravest_time"]


BUSY = {"util": 95}
GEFORCE = {"name": "NVIDIA GeForce RTX 4090"}
WORKSTATION = {"name": "NVIDIA RTX A6000"}


@pytest.mark.parametrize(
    ("gpu", "peer", "expected"),
    [
        (
            {"pcie_width": 8},
            BUSY,
            ("warning", "gen 5 x8 link, though GPU 1 of the same model has x16"),
        ),
        ({"pcie_width": 8}, {"pcie_generation": 1}, ("warning", "same model has x16")),
        ({"pcie_generation": 3}, BUSY, ("warning", "same model has gen 5")),
        (GEFORCE | {"pcie_width": 8}, GEFORCE, ("notice", "same model has x16")),
        (WORKSTATION | {"pcie_width": 8}, WORKSTATION, ("notice", "same model has x16")),
        ({"pcie_width": 8}, BUSY | {"pcie_width": 8}, None),
        ({"pcie_width": 8}, BUSY | GEFORCE, None),
        ({"pcie_generation": 4, "pcie_generation_max": 4}, BUSY, None),
        ({"pcie_generation": 2, "pstate": 5}, BUSY, None),  # playing a video
    ],
)
def test_a_link_is_judged_against_its_peers(machine, gpu, peer, expected):
    machine.show(h100(**BUSY | gpu), h100(**peer))
    found = [
        (f["severity"], f["message"][-len(expected[1]) :]) for f in machine.status()["findings"]
    ]
    assert found == [expected] * bool(expected)


def test_managed_memory_is_named_as_the_likely_cause(machine, doctor):
    """pynvml#63"""
    machine.show(h100(util=90, memory_used_mib=61440, processes=[uses(machine.process(), 5120)]))
    [finding] = machine.status()["findings"]
    assert (finding["kind"], finding["severity"]) == ("unattributed_memory", "notice")
    assert (
        "55.0 GiB in use that no listed process explains; it is likely managed"
        in finding["message"]
    )
    assert {check["verdict"] for check in doctor()["checks"]} == {"ok"}


def test_system_services_are_not_offered_as_holders(machine):
    proc = FakeProc(machine)
    for pid, name in enumerate(["nvidia-persistenced", "nv-fabricmanager", "python"], 10):
        proc.link(f"{proc.add(pid, name)}/fd/3", "/dev/nvidia0")
    machine.show(h100(memory_used_mib=61440))
    [finding] = machine.status()["findings"]
    assert finding["severity"] == "warning"
    assert "Leave system services running" in finding["cure"]
    assert sorted(re.findall(r"\((.*)\) (\S+)", machine.run("ps", "--all").stdout)) == [
        ("may hold", "python"),
        ("system service", "nv-fabricmanager"),
        ("system service", "nvidia-persistenced"),
    ]


def test_a_server_that_takes_all_memory_and_waits_is_no_warning(machine, live):
    server = FakeProc(machine).add(11, "VLLM::EngineCore")
    machine.show(h100(processes=[uses(server, 80000, sm=0)]))
    findings = machine.json("jobs", "--window", 2)["findings"]
    assert [(finding["kind"], finding["severity"]) for finding in findings] == [
        ("memory_nearly_full", "notice"),
        ("idle_holder", "notice"),
    ]
    assert "waits for requests" in findings[1]["cure"]
    assert "! " not in live(ready="note: GPU 0 is nearly full").text().replace("! findings", "")


@pytest.mark.parametrize(
    ("command", "is_server"),
    [
        ("/opt/tritonserver/bin/tritonserver --model-repository=/models", True),
        ("python -m vllm.entrypoints.openai.api_server", True),
        ("python /venv/ts/model_service_worker.py --sock-type unix", True),
        ("ray::ServeReplica:app:Model", True),
        ("python app.py --port=8000", True),
        ("python featureserver.py", True),
        ("python train.py --gpu_reserve 2", False),
        ("/opt/conda/envs/vllm/bin/python train.py", False),
        ("python /home/server/train.py --data=/mnt/fileserver/images", False),
        ("python -c from multiprocessing.forkserver import main", False),
        ("python train.py --preserve-rng --observer minmax --master_port 29500", False),
    ],
)
def test_only_a_server_is_excused_for_waiting(machine, command, is_server):
    machine.show(h100(processes=[uses(FakeProc(machine).add(11, command), 20000, sm=0)]))
    [finding] = machine.json("jobs", "--window", 2)["findings"]
    assert finding["kind"] == "idle_holder"
    assert ("waits for requests" in finding["cure"]) == is_server
