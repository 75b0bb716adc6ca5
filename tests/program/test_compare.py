"""`warptop compare`, and --fail-if."""

import gzip
import json
import os
import time

import pytest
from browser import Browser
from guest import forked
from harness import GIB, h100, unshare, until, uses
from recordings import member, sample, save

import warptop


def record(machine, name, seconds, sm, gib):
    """A command on two GPUs, of which the first holds `gib`."""
    gpus = [[[number, sm, 100, 100 * t, 1] for number in (0, 1)] for t in range(seconds + 1)]
    samples = [sample(t, rows, [[0, sm, gib * GIB], [1, sm, GIB]]) for t, rows in enumerate(gpus)]
    header = {"subject": "command", "command": f"train.py <{name}>", "gpu_count": 2, "ends": False}
    end = json.dumps({"end": True, "exit_code": 0, "seconds": seconds}).encode() + b"\n"
    return save(machine, member(samples, [{}, {"gpu": 1}], **header), gzip.compress(end), name=name)


@pytest.fixture
def runs(machine):
    return record(machine, "old", 100, 80, 20), record(machine, "new", 110, 60, 30)


def summary_of(machine, name, encoding="utf-8", **changes):
    text = json.dumps(machine.json("report", name) | changes, indent=2)
    (machine.folder / f"{name}.json").write_text(text, encoding=encoding, newline="\r\n")
    return f"{name}.json"


def test_two_recordings(machine, runs):
    rows = [" ".join(line.split()) for line in machine.run("compare", *runs).stdout.splitlines()]
    assert rows[0] == "before: old, 2027-01-15 08:00, exit code 0: train.py <old>"
    assert {
        "Time 1:40 1:50 +10.0%",
        "Mean SM 80% 60% -20.0 points",
        "Idle 0% 0% same",
        "Peak memory on one GPU 20.0 GiB 30.0 GiB +50.0%",
        "Energy 5.56 Wh 6.11 Wh +10.0%",
    } <= set(rows)
    answer = machine.json("compare", *runs)
    assert answer["after"] == machine.json("report", "new")
    assert answer["figures"]["gpu_memory_peak_bytes"] == pytest.approx(
        {"before": 21 * GIB, "after": 31 * GIB, "change": 10 * GIB, "change_percent": 1000 / 21}
    )
    assert set(answer["figures"]["kernel_seconds"].values()) == {None}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_summary_stands_for_its_recording(machine, runs, encoding):
    assert machine.json("compare", summary_of(machine, "old", encoding), "new") == machine.json(
        "compare", *runs
    )


def test_findings_and_kernels(machine, runs):
    def kernels(**seconds):
        return [{"name": name, "seconds": time, "count": 1} for name, time in seconds.items()]

    old = summary_of(machine, "old", kernels=kernels(gemm=5, gone=1), findings=[{"kind": "hang"}])
    found = [{"kind": "input_bound", "message": "it \x1b[2Jwaits"}]
    new = summary_of(machine, "new", kernels=kernels(gemm=4.5, fresh=0.002), findings=found)
    rows = [" ".join(line.split()) for line in machine.run("compare", old, new).stdout.split("\n")]
    assert {"hang 1 0 gone", "input_bound 0 1 new it \ufffd[2Jwaits"} <= set(rows)
    assert rows[-4:-1] == [
        "1 s 0.0 s -100.0% gone",
        "5 s 4.5 s -10.0% gemm",
        "0.0 s 2 ms new fresh",
    ]
    assert machine.json("compare", old, new, "--ignore", "hang")["findings"] == [
        {"kind": "input_bound", "before": 0, "after": 1}
    ]
    assert "Only the run before has its kernels" in machine.run("compare", old, "new").stdout


def test_the_page_overlays_both_runs(machine, runs):
    machine.run("compare", *runs, "--html", "p.html")
    browser = Browser(machine.folder, unshare("-n"))
    machine.leftovers.callback(browser.close)
    browser.open((machine.folder / "p.html").as_uri())
    boxes = "[...document.querySelectorAll('.mean')].map(e => [e.getBBox().y, e.getBBox().width])"
    assert browser.eval(boxes)[:2] == [[20, 327], [40, 360]]
    assert "train.py <new>" in browser.texts("body")[0]
    assert browser.texts(".axis")[0].split("\n")[::4] == ["0.0 s", "1:50"]


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ("", "empty"),
        ('{"a"', "neither a recording nor a summary"),
        ('{"host": {}}', "not a summary"),
    ],
)
def test_what_is_no_run(machine, runs, contents, words):
    other = save(machine, contents.encode(), name="other")
    assert words in machine.run("compare", "old", other, code=1).stderr
    assert "name two runs" in machine.run("compare", "old", code=2).stderr


@pytest.mark.parametrize(
    ("condition", "code"),
    [
        ("seconds>+10%", 0),
        ("seconds>=+10%", 5),
        ("seconds > +9s", 5),
        ("seconds>2m", 0),
        ("sm_percent_mean<-20%", 5),
        ("sm_percent_mean<-20", 0),
        ("sm_percent_mean<61%", 5),
        ("gpu_memory_peak_per_gpu_bytes>30G", 0),
        ("gpu_memory_peak_per_gpu_bytes>22e9", 5),
        ("gpu_memory_peak_bytes>+9GiB", 5),
        ("idle_percent>+1%", 0),
        ("kernel_seconds>1", 5),
        ("phases.train.seconds<1", 5),
        *[(bad, 2) for bad in ("seconds", "secs>1", "seconds>", "seconds>5G", "seconds>5%")],
        *[(bad, 2) for bad in ("seconds>nan", "command>1", "seconds>+-1", "samples>0x10")],
    ],
)
def test_limits(machine, runs, condition, code):
    result = machine.run(
        "compare", *runs, "--fail-if", condition, "--fail-if", "samples<1", code=code
    )
    assert (bool(result.stdout), result.stderr.count("\n")) == (code != 2, code != 0)


def test_report_says_what_failed_and_still_reports(machine, runs):
    result = machine.run("report", "old", "--fail-if", "gpu_memory_peak_bytes>20G", code=5)
    assert "holds, as it is 22548578304 (21.0 GiB)" in result.stderr
    assert "20.0 GiB  on one GPU, 21.0 GiB on all" in result.stdout
    assert (
        "only 'warptop compare'"
        in machine.run("report", "old", "--fail-if=seconds>+1", code=2).stderr
    )


WELL = [0, 50, GIB], [1, 50, GIB]
UNLISTED = {"describe": "gpus", "id": 1, "index": 1, "uuid": "GPU-node1-1", "state": "ok"}


@pytest.mark.parametrize(
    ("rows", "watts", "gpu", "seconds", "failing"),
    [
        ([WELL[0], [1, 50, "u"]], 100, None, 50, "memory"),
        ([WELL[0], [1, 50, "u"]], 100, None, 5, ""),
        ([WELL[0], [1, "u", GIB]], 100, None, 50, "idle"),
        ([WELL[0], [1, "s", GIB]], 100, None, 50, ""),
        (WELL, "u", None, 50, "energy"),
        ([WELL[0]], 100, UNLISTED | {"processes_state": "denied"}, 50, "memory idle"),
        ([WELL[0]], 100, UNLISTED | {"state": "lost"}, 50, "memory idle"),
        (None, 100, None, 50, "memory idle energy"),
    ],
)
def test_a_partly_known_figure_does_not_pass(machine, runs, rows, watts, gpu, seconds, failing):
    """The second GPU's readings, or whole samples, are missing for the last `seconds` of 100."""

    def at(t, rows, watts):
        return sample(t, [[0, 50, 100, None, 1], [1, 50, watts, None, 1]], rows)

    lines = [at(t, WELL, 100) for t in range(100 - seconds)] + [gpu] * bool(gpu)
    lines += [at(t, rows, watts) for t in range(100 - seconds, 101)] if rows else [at(100, WELL, 9)]
    header = {"subject": "command", "command": "app", "gpu_count": 2}
    name = save(machine, member(lines, [{}, {"gpu": 1}], **header))
    limits = {"memory": "gpu_memory_peak_bytes", "idle": "idle_percent", "energy": "energy_joules"}
    for word, key in limits.items():
        code = 5 * (word in failing)
        said = machine.run("report", name, "--fail-if", f"{key}>22e9", code=code).stderr
        assert ("partly unknown: readings for it were missing for 5" in said) == bool(code)
    text = machine.run("compare", name, "old", "--fail-if=idle_percent>+9", code=None)
    assert ("lacks many" in text.stdout, text.returncode) == (
        bool(failing),
        5 * ("idle" in failing),
    )


def test_the_time_before_a_slow_driver_has_started_is_a_gap(machine):
    samples = [sample(t, [[0, 50, 100, None, 1]], [[0, 50, GIB]]) for t in range(20, 24)]
    header = {"subject": "command", "command": "app", "ends": False}
    end = gzip.compress(b'{"end": true, "exit_code": 0, "seconds": 23}\n')
    name = save(machine, member(samples, [{}], **header), end)
    result = machine.run("report", name, "--fail-if", "gpu_memory_peak_bytes>22G", code=5)
    assert ("for 87% of the" in result.stderr, "08:00:00 to 08:00:23" in result.stdout) == (
        True,
        True,
    )


DENIED = {
    f"nvmlDeviceGet{kind}RunningProcesses": 4 for kind in ("Compute", "Graphics", "MPSCompute")
}
INSTANCE = {"profile": "3g.40gb", "compute_instance": 0, "memory_total_mib": 40000}


@pytest.mark.parametrize(("held_mib", "code"), [(0, 0), (30000, 5)])
@pytest.mark.parametrize("is_split", [False, True])
def test_an_unlisted_gpu_matters_unless_it_is_empty(machine, is_split, held_mib, code):
    hidden = {"faults": DENIED, "memory_used_mib": held_mib}
    instances = [INSTANCE | {"uuid": f"MIG-{n}", "gpu_instance": n} for n in (1, 2)]
    split = {"faults": DENIED, "mig": [instances[0], instances[1] | hidden]}
    job = machine.process()
    machine.show(h100(processes=[uses(job)]), h100(**(split if is_split else hidden)))
    machine.run("record", "-o", "r.gz", "-p", job.pid, "-d", 0.05, "--duration", 0.2)
    machine.run("report", "r.gz", "--fail-if", "gpu_memory_peak_bytes>22G", code=code)


def test_abbreviations_outlast_the_options_that_begin_like_them(machine, runs):
    machine.run("report", "old", "--u", "0", "--f", "--i", "1", "--html", save(machine, name="p"))
    assert "<html" in (machine.folder / "p").read_text()


def test_run_fails_without_a_driver_unless_its_command_did(machine):
    machine.show(h100(), faults={"nvmlInit": 9})
    limit = ["--fail-if", "gpu_memory_peak_bytes>22G"]
    assert "no driver" in machine.run("run", "-q", *limit, "true", code=5).stderr.splitlines()[-1]
    machine.run("run", *limit, "sh", "-c", "exit 9", code=9)
    machine.run("run", "--fail-if", "seconds>1h", "true")
    machine.run("run", "--fail-if", "gap_seconds>1", "--summary", "blind", "true", code=5)
    seen = summary_of(machine, record(machine, "new", 9, 9, 9), findings=[{"kind": "hang"}])
    text = machine.run("compare", "blind", seen).stdout
    assert ("has no samples" in text, "differ" in text) == (True, False)
    assert ["hang", "unknown", "1"] in [line.split() for line in text.splitlines()]
    assert machine.json("compare", "blind", seen)["findings"][0]["before"] is None
    machine.run("run", "--fail-if", "nothing>1", "touch", "ran", code=2)
    assert not (machine.folder / "ran").exists()


@pytest.mark.unsanitized
@forked
def test_a_trackers_phases_are_in_its_recording(machine):
    with warptop.track(interval=0.05, record="r.gz") as usage:
        for name, memory_mib in [("load", 1024), ("träin.1", 4096), ("load", 2048)]:
            machine.show(h100(processes=[uses(os.getpid(), memory_mib)]))
            until(lambda mib=memory_mib: usage.metrics()["gpu/memory_bytes"] == mib << 20)
            with usage.phase(name):
                goal = usage.summary().samples + 5
                until(lambda goal=goal: usage.summary().samples > goal)
            time.sleep(0.1)
    own, read = usage.summary().phases, warptop.load("r.gz").summary().phases
    assert list(read) == ["load", "träin.1"]
    for name, phase in read.items():
        assert phase.seconds == pytest.approx(own[name].seconds, abs=0.011)
        keys = ("samples", "gpu_memory_peak_bytes", "sm_percent_mean")
        assert [getattr(phase, key) for key in keys] == [getattr(own[name], key) for key in keys]
    (machine.folder / "own.json").write_text(json.dumps(usage.summary().to_dict()))
    limit = "--fail-if=phases.träin.1.gpu_memory_peak_bytes>3G"
    phases = machine.json("compare", "own.json", "r.gz", limit, code=5)["phases"]
    assert phases["load"]["gpu_memory_peak_bytes"]["change"] == 0
    assert "träin.1" in machine.run("report", "r.gz").stdout
