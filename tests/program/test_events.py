"""`warptop events`."""

import json
import subprocess

import pytest
from harness import PATIENCE, ROOT, h100, uses
from recordings import member, sample, save, stamp, story

TRAIN = {"job_id": "slurm:7", "job_name": "llama", "user": "ann", "start_time": stamp(8)}
HOT = {"kind": "throttled", "gpu": 0, "message": "GPU 0 is hot", "severity": "warning"}


def events(machine, *arguments):
    return [
        json.loads(line) for line in machine.run("events", "--json", *arguments).stdout.splitlines()
    ]


def outline(machine, *arguments):
    return [(event["event"], event["time"]) for event in events(machine, *arguments)]


def test_a_night_in_clock_times(machine):
    night = {"jobs": [(range(10, 400), TRAIN)], "findings": [(range(100, 130), HOT)]}
    save(machine, story(0, 200, **night), name="h/h.00001.jsonl.gz")
    save(machine, story(200, 500, **night, ends=False), name="h/h.00002.jsonl.gz")
    result = machine.run("events", "h", env={"TZ": "EST5"})
    assert (result.stderr, result.stdout.splitlines()) == (
        "",
        [
            "2027-01-15 03:00:10  node1: slurm:7 (ann, llama) started on GPU 0",
            "2027-01-15 03:01:40  node1: warning: GPU 0 is hot",
            "2027-01-15 03:02:10  node1: cleared after 30 s: GPU 0 is hot",
            "2027-01-15 03:06:40  node1: slurm:7 (ann, llama) ended after 7 min, "
            "last holding 1.0 GiB on 1 GPU",
        ],
    )
    started, began, cleared, ended = events(machine, "h")
    assert set(began) == {"time", "event", "host", "text", "finding"}
    assert began["finding"]["id"] == cleared["finding"]["id"]
    assert (started["job"]["id"], ended["job"]["last_seen_time"]) == ("slurm:7", stamp(399))

    assert outline(machine, "h", "--since", stamp(130)) == [
        ("finding_cleared", stamp(130)),
        ("job_ended", stamp(400)),
    ]
    assert len(events(machine, "h", "--until", stamp(399), "--ignore", "throttled")) == 1
    assert "no job or finding" in machine.run("events", "h", "--since", stamp(401)).stderr


def test_what_was_there_before_the_recording(machine):
    lone = {"pid": 5, "command": "python serve.py --token s3cret"}
    name = save(machine, story(100, 110, [(range(200), TRAIN), (range(105), lone)]))
    assert [(event["time"], event["text"]) for event in events(machine, name)] == [
        (stamp(8), "node1: slurm:7 (ann, llama) started on GPU 0, before warptop was watching"),
        (stamp(100), "node1: pid:5 (serve.py) was already running on GPU 0"),
        (
            stamp(105),
            "node1: pid:5 (serve.py) ended after at least 5 s, last holding 1.0 GiB on 1 GPU",
        ),
    ]
    assert len(machine.json("report", name, "--job", "pid:5")["processes"]) == 1


def test_an_end_within_a_gap_is_not_given_a_time(machine):
    jobs = [(range(10, 50), TRAIN)]
    name = save(machine, story(0, 20, jobs), story(5000, 5010, jobs))
    *_, ended = events(machine, name)
    save(machine, story(0, 20, jobs), name="h/h.00001.jsonl.gz")
    save(machine, story(5000, 5010, jobs), name="h/h.00002.jsonl.gz")
    for source in (name, "h"):
        assert [e["text"] for e in events(machine, source, "--since", stamp(4000))] == [
            ended["text"]
        ]
    assert "ended some time since 2027-01-15 08:00:19 UTC, after at least 11 s" in ended["text"]


def test_what_cannot_be_seen_has_not_ended(machine):
    both = {"jobs": [(range(20), TRAIN)], "findings": [(range(20), HOT)]}
    hung = {"describe": "gpus", "id": 0, "index": 0, "state": "stale"}
    blind = member([hung, *(sample(t, [[0, "s", "s", "s", "s"]]) for t in range(5, 10))])
    name = save(machine, story(0, 5, **both), blind, story(10, 21, **both))
    assert outline(machine, name)[2:] == [("job_ended", stamp(20)), ("finding_cleared", stamp(20))]


def test_a_host_whose_file_ends_takes_no_job_with_it(machine):
    save(machine, story(0, 20, [(range(99), TRAIN)]), name="h/a.gz")
    save(machine, story(0, 60, host="node2"), name="h/b.gz")
    assert [name for name, _ in outline(machine, "h")] == ["job_started"]


def test_a_finding_that_worsens_and_ends_with_its_job(machine):
    idle = {"kind": "idle_holder", "finding_id": "1", "job_id": "slurm:7", "message": "it idles"}
    findings = [(range(12, 15), idle | {"severity": "notice"}), (range(15, 20), idle)]
    name = save(machine, story(0, 30, [(range(10, 20), TRAIN)], findings))
    assert [event["text"] for event in events(machine, name) if "finding" in event] == [
        "node1: notice: it idles",
        "node1: now warning: it idles",
        "node1: cleared after 8 s, as slurm:7 has ended: it idles",
    ]


def about(kind, number, **more):
    return {"kind": kind, "finding_id": str(number), "gpu": 0, "message": kind} | more


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (about("xid", 48), about("xid", 79), "replaced"),
        (about("driver_hung", 1), about("gpu_lost", 2), "replaced"),
        (about("memory_nearly_full", 1), about("memory_growing", 2, pid=100), "replaced"),
        (about("straggler", 1, job_id="a"), about("hang", 2, job_id="a"), "replaced"),
        (about("straggler", 1, job_id="a"), about("hang", 2, job_id="b"), "cleared"),
        (about("xid", 94, severity="warning"), about("xid", 13, severity="notice"), "cleared"),
        (about("throttled", 1), about("memory_growing", 2, pid=100), "cleared"),
    ],
)
def test_a_finding_that_gives_way_has_not_cleared(machine, first, second, reason):
    findings = [(range(5), first), (range(5, 99), second)]
    *_, end = events(machine, save(machine, story(0, 9, findings=findings)))
    assert (end["reason"], end["text"].startswith(f"node1: {reason} ")) == (reason, True)


@pytest.mark.parametrize("other_host", [False, True])
def test_a_restart_clears_nothing_that_it_has_forgotten(machine, other_host):
    findings = [
        ({*range(10), *range(70, 999)}, about("allocated_idle", 1)),
        (range(10), about("idle_holder", 2)),
        (range(10), about("xid", 3)),
        (range(10), about("ecc", 4)),
    ]
    for pid, first, end in [(1, 0, 10), (2, 10, 700)]:
        contents = story(first, end, findings=findings, monitor_pid=pid)
        save(machine, contents, name=f"h/h.0000{pid}.jsonl.gz")
    if other_host:
        save(machine, story(0, 700, host="node2"), name="h/other.gz")
    assert [(e["time"], e["finding"]["kind"], e["reason"]) for e in events(machine, "h")[4:]] == [
        (stamp(10), "ecc", "cleared"),
        (stamp(10), "xid", "restarted"),
        (stamp(610), "idle_holder", "cleared"),
    ]


def test_a_gpu_that_a_restart_leaves_out_is_not_mended(machine):
    before = story(0, 5, [(range(9), TRAIN)], [(range(9), about("ecc", 1))])
    after = member([sample(t, []) for t in range(5, 9)], gpu_count=0, monitor_pid=2)
    ends = events(machine, save(machine, before, after))[2:]
    assert [(e["reason"], "no longer followed" in e["text"]) for e in ends] == [
        ("restarted", True)
    ] * 2


@pytest.mark.parametrize("step", [3000, -300])
def test_a_length_is_right_though_the_clock_was_set(machine, step):
    rows = [[[0, 50, 1]] * (10 <= t < 460) for t in range(500)]
    samples = [sample(t, [[0, 5, 5, 5, 1]], rows[t], step * (t > 400)) for t in range(500)]
    assert "ended after 8 min" in events(machine, save(machine, member(samples, [{}])))[1]["text"]


def test_a_process_that_turns_out_to_lead_a_launch_is_one_job(machine):
    alone = {"pid": 5, "start_ticks": 1}
    jobs = [(range(2, 5), alone), (range(5, 9), alone | {"job_id": "lightning:1"})]
    found = events(machine, save(machine, story(0, 12, jobs)))
    assert [(e["event"], e["job"]["id"]) for e in found] == [
        ("job_started", "pid:5"),
        ("job_ended", "lightning:1"),
    ]


def test_the_first_releases_recording(machine):
    found = events(machine, ROOT / "tests/fixtures/recording-v1.jsonl.gz")
    assert [e["finding"]["kind"] for e in found if "finding" in e] == [
        "straggler",
        "throttled",
        "idle_holder",
    ]
    assert all(event["text"].startswith("DEMO: ") for event in found)


def test_live(machine):
    machine.show(h100(ecc_uncorrected=1))
    command = [machine.program, "events", "--json", "-d", "0.05"]
    watcher = machine.start(command, machine.env, stdout=subprocess.PIPE)

    def next_event():
        event = json.loads(watcher.stdout.readline())
        return event["event"], event.get("job", {}).get("id") or event["finding"]["kind"]

    assert next_event() == ("finding_began", "ecc")
    job = machine.process(env={"SLURM_JOB_ID": "7"})
    machine.show(h100(processes=[uses(job)]))
    assert [next_event(), next_event()] == [("job_started", "slurm:7"), ("finding_cleared", "ecc")]
    job.kill()
    job.wait()  # and the driver goes on listing its pid
    assert next_event() == ("job_ended", "slurm:7")
    watcher.terminate()
    assert (watcher.wait(PATIENCE), watcher.stdout.read()) == (0, b"")
    assert "need recordings" in machine.run("events", "--since", "1h", code=2).stderr
