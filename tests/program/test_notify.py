"""--notify and --notify-command, against a receiver on loopback."""

import json
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, children_of, h100, until
from receiver import SECRET, Receiver
from recordings import save, stamp, story


def finding(number=0, **more):
    return {"kind": "throttled", "finding_id": str(number), "message": f"trouble {number}"} | more


def send(machine, findings, *options, jobs=(), statuses=(), end=200):
    """Recorded events go the same way as live ones, and their times do not depend on the test's."""
    receiver = Receiver(machine, *statuses)
    name = save(machine, story(0, end, jobs, findings))
    receiver.said = machine.run("events", name, "--notify", receiver.url, *options).stderr
    return receiver


def test_a_warning_is_sent_as_it_begins_and_as_it_clears(machine):
    findings = [(range(10, 40), finding()), (range(20, 30), finding(1, severity="notice"))]
    receiver = send(machine, findings, jobs=[(range(5, 50), {})])
    assert [(post["time"], post["text"]) for post in receiver.posts] == [
        (stamp(10), "node1: warning: trouble 0"),
        (stamp(40), "node1: cleared after 30 s: trouble 0"),
    ]
    assert (receiver.said, set(receiver.types)) == ("", {"application/json"})
    assert "Check its cooling" in receiver.posts[0]["attachments"][0]["text"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--notify-level", "critical"], []),
        (["--notify-level", "notice"], ["0", "1"]),
        (["--ignore", "throttled", "--notify-jobs"], ["pid:100"]),
    ],
)
def test_choosing_what_is_sent(machine, options, expected):
    findings = [(range(10, 999), finding()), (range(20, 999), finding(1, severity="notice"))]
    sent = send(machine, findings, *options, jobs=[(range(5, 50), {})]).events()
    assert [(event.get("job") or event["finding"])["id"] for event in sent] == expected


@pytest.mark.parametrize(("period", "count"), [(4, 2), (40, 4), (200, 6)])
def test_flapping_is_damped(machine, period, count):
    seconds = {t for t in range(2000) if t % period < period / 2}
    sent = send(machine, [(seconds, finding())], end=2001).events()
    assert [event["event"] for event in sent] == ["finding_began", "finding_cleared"] * (count // 2)
    assert sent[-1]["time"] == stamp(max(seconds) + 1)


def test_a_burst_is_one_message_that_leads_with_the_gravest(machine):
    findings = [(range(10, 999), finding(number)) for number in range(30)]
    findings.append((range(11, 999), finding(30, kind="gpu_lost")))
    (post,) = send(machine, findings).posts
    lines = post["text"].split("\n")
    assert (lines[0], lines[-2:]) == ("31 events:", ["node1: critical: trouble 30", "and 20 more"])
    assert (len(post["events"]), post["finding"]["kind"]) == (31, "gpu_lost")


def test_a_name_is_neither_a_mention_nor_shell_text(machine):
    name = "<!channel> @here [x](y) $(touch pwned) `touch pwned`'; touch pwned #&"
    trouble = finding(message=name, job_id="a';touch${IFS}pwned")
    (post,) = send(
        machine, [(range(999), trouble)], "--notify-command", "cat /dev/stdin >got"
    ).posts
    shown = "&lt;!channel&gt; @\u200bhere [x]\u200b(y) "
    shown += "$(touch pwned) `touch pwned`'; touch pwned #&amp;"
    assert (post["text"], post["finding"]["message"]) == (f"node1: warning: {shown}", name)
    assert json.loads((machine.folder / "got").read_text()) == post
    words = f'warptop() {{ echo "$4"; }}; {post["report_command"]}'
    said = subprocess.check_output(["sh", "-c", words], cwd=machine.folder, text=True)
    assert (said.strip(), (machine.folder / "pwned").exists()) == (trouble["job_id"], False)


@pytest.mark.parametrize(
    ("statuses", "attempts", "words"),
    [
        ([503], 2, "took it at attempt 2"),
        ([404], 1, "1 event was not sent: it answered with HTTP status 404"),
        ([429] * 9, 2, "1 event was not sent"),
    ],
)
def test_failures_are_retried_within_bounds_and_reported(machine, statuses, attempts, words):
    receiver = send(machine, [(range(999), finding())], statuses=statuses)
    assert (len(receiver.posts), words in receiver.said) == (attempts, True)
    assert SECRET not in receiver.said


def test_a_failing_command_is_reported(machine):
    said = send(machine, [(range(999), finding())], "--notify-command", "echo no mail; exit 7").said
    assert "command failed, so 1 event was not sent: it exited with 7: no mail" in said


def descendants(pid):
    return [pid, *(each for child in children_of(pid) for each in descendants(child))]


def test_a_silent_receiver_delays_no_sample_and_no_process_shows_its_url(machine):
    receiver = Receiver(machine, None)
    machine.show(h100(ecc_uncorrected=1))
    command = [machine.program, "record", "-o", "r.gz", "-d", "0.02", f"--notify={receiver.url}"]
    recorder = machine.start(command, machine.env, cwd=machine.folder, stderr=subprocess.PIPE)
    receiver.wait_for("finding_began")
    lines = [Path(f"/proc/{pid}/cmdline").read_text() for pid in descendants(recorder.pid)]
    assert any(line.startswith("curl") for line in lines)
    assert SECRET not in "".join(lines)

    rounds = len(machine.calls("nvmlDeviceGetUtilization"))
    until(lambda: len(machine.calls("nvmlDeviceGetUtilization")) > rounds + 10)
    assert len(receiver.posts) == 1  # which is still waiting for its answer
    recorder.terminate()
    assert (recorder.wait(PATIENCE), b"had not answered" in recorder.stderr.read()) == (0, True)


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig", "utf-16"])
def test_run_takes_the_url_from_a_file_or_the_environment(machine, encoding):
    receiver = Receiver(machine)
    machine.show(h100(ecc_uncorrected=1))
    (machine.folder / "url").write_text(f" {receiver.url}\r\n", encoding=encoding)
    env = {"http_proxy": "http://127.0.0.1:1", "WARPTOP_NOTIFY": "" if encoding else receiver.url}
    options = ["--notify-file", "url"] if encoding else []
    script = "sleep .3; echo ${WARPTOP_NOTIFY-unset}; grep -a s3cret /proc/$PPID/environ; exit 9"
    assert machine.run("run", *options, "sh", "-c", script, env=env, code=9).stdout == "unset\n"
    assert [post["finding"]["kind"] for post in receiver.posts] == ["ecc"]


@pytest.mark.parametrize(
    "options",
    [
        ["--notify", f"localhost/{SECRET}"],
        ["--notify", f"file:///{SECRET}"],
        ["--notify", f'http://localhost/{SECRET}"\noutput = x'],
        ["--notify-file", f"http://localhost/{SECRET}"],
        [f"--notfy=http://localhost/{SECRET}"],
        ["--notify-jobs"],
        ["--notify-file", f"localhost/{SECRET}"],
        ["--notify-level", f"http://localhost/{SECRET}"],
    ],
)
def test_bad_usage_is_refused_without_quoting_the_url(machine, options):
    result = machine.run("run", *options, "touch", "ran", code=2)
    assert SECRET not in machine.run("serve", *options, f"http://localhost/{SECRET}", code=2).stderr
    assert (SECRET in result.stderr, (machine.folder / "ran").exists()) == (False, False)


@pytest.mark.parametrize("env", [{"PATH": "/none"}, {"WARPTOP_NOTIFY": "mistyped"}])
def test_an_inherited_url_never_keeps_a_job_from_starting(machine, env):
    env = {"WARPTOP_NOTIFY": Receiver(machine).url} | env
    result = machine.run("run", "--notify-jobs", "/bin/sh", "-c", "exit 9", env=env, code=9)
    assert "warning: no webhook is notified" in result.stderr
