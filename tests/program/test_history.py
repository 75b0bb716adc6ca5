"""`serve --history`, and the routes and the page that read it."""

import contextlib
import gzip
import json
import os
import shlex
import signal
import socket
import stat
import subprocess
import time
from pathlib import Path

import pytest
from browser import Browser
from harness import GIB, PATIENCE, children_named, h100, unshare, until, uses
from receiver import Receiver
from recordings import START, member, sample, save, stamp, story
from servers import Server, loopback

TRAIN = {"job_id": "slurm:7", "job_name": "<i>llama", "user": "ann", "start_time": stamp(8)}
HOT = {"kind": "throttled", "gpu": 0, "message": "GPU 0 is hot", "severity": "warning"}


def samples_in(machine, folder):
    result = machine.run("report", folder, "--json", code=None)
    return json.loads(result.stdout)["samples"] if result.returncode == 0 else 0


def test_it_stays_within_its_size_across_a_kill(machine):
    folder = machine.folder / "state/history"
    options = ["--history", folder, "--history-size", "32K", "-d", 0.01]
    server = Server(machine, *options)
    sizes = []

    def has_part(number):
        names = sorted(os.listdir(folder))
        with contextlib.suppress(FileNotFoundError):  # as a part is deleted meanwhile
            sizes.append(sum((folder / name).stat().st_size for name in names))
        return names and int(names[-1].split(".")[1]) >= number

    until(lambda: has_part(10))
    said = machine.run("serve", "--listen", "127.0.0.1:0", *options, code=1).stderr
    assert "another warptop is writing" in said
    server.process.kill()
    server.process.wait()
    before = samples_in(machine, folder)
    Server(machine, *options)
    assert samples_in(machine, folder) > before / 2
    until(lambda: has_part(25))
    assert 24 << 10 < max(sizes) <= 32 << 10
    assert not stat.S_IMODE(folder.stat().st_mode) & 0o007


def test_it_stores_no_more_than_it_shows(machine):
    env = {"CUDA_VISIBLE_DEVICES": "GPU-private"}
    machine.show(h100(processes=[uses(machine.process("python", "private.py", env=env))]))
    server = Server(machine, "--history", machine.folder / "h")
    until(lambda: samples_in(machine, "h") > 2)
    server.stop()
    stored = gzip.decompress((machine.folder / "h/history.00001.jsonl.gz").read_bytes())
    assert (b"private" in stored, b'"name":"cat"' in stored) == (False, True)


def test_it_serves_on_a_full_disk_and_then_goes_on(machine):
    disk = machine.folder / "disk"
    disk.mkdir()
    mount = f'mount -t tmpfs -o size=256k none {disk} && exec "$@"'
    prefix = [*unshare("-m"), "sh", "-c", mount, "sh"]
    options = ["--history", disk, "--history-size", "128K", "-d", 0.01]
    server = Server(machine, *options, prefix=prefix)
    inside = Path(f"/proc/{server.process.pid}/root{disk}")
    until(lambda: len(list(inside.glob("history.*"))) > 4)

    hog = machine.start(
        ["/bin/sh", "-c", f"while :; do /bin/cat /dev/zero; done >{inside}/.hog 2>&-"]
    )
    assert "the history has stopped" in server.process.stderr.readline()
    server.json("/api/past", lambda past: "No space" in (past["trouble"] or ""))
    assert server.request("/healthz").status == 200
    assert len(list(inside.glob("history.*"))) >= 2
    os.killpg(hog.pid, signal.SIGKILL)
    hog.wait()
    (inside / ".hog").unlink()
    server.json("/api/past", lambda past: not past["trouble"])
    kept = samples_in(machine, inside)
    until(lambda: samples_in(machine, inside) > kept > 0)


@pytest.mark.parametrize("whole_folder", [False, True])
def test_it_goes_on_when_its_files_are_deleted(machine, whole_folder):
    folder = machine.folder / "h"
    server = Server(machine, "--history", folder)
    server.json("/api/past", lambda past: past["gpus"])
    if whole_folder:
        folder.rename(machine.folder / "moved")
    else:
        (folder / "history.00001.jsonl.gz").unlink()
    machine.show(h100(processes=[uses(machine.process(env={"SLURM_JOB_ID": "8"}))]))
    assert server.json("/api/past", lambda past: past["jobs"])["jobs"][0]["id"] == "slurm:8"


def test_it_serves_from_a_disk_that_has_become_read_only(machine):
    disk = machine.folder / "disk"
    disk.mkdir()
    prefix = [*unshare("-m"), "sh", "-c", f'mount -t tmpfs -o ro none {disk} && exec "$@"', "sh"]
    server = Server(machine, "--history", disk / "h", prefix=prefix)
    server.json("/api/past", lambda past: "Read-only" in (past["trouble"] or ""))
    as_mapped = ["-U", "--preserve-credentials"] if os.geteuid() else []
    enter = ["nsenter", "-t", str(server.process.pid), *as_mapped, "-m"]
    subprocess.run([*enter, "mount", "-o", "remount,rw", disk], check=True)
    assert server.json("/api/past", lambda past: past["gpus"])["trouble"] is None


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["--history-size", "1G"], 2, "needs --history"),
        (["--history", "h", "--history-size", "100"], 2, "from 16K up"),
        (["--history", "scene.json"], 1, "Not a directory"),
    ],
)
def test_bad_options(machine, options, code, words):
    assert words in machine.run("serve", "--listen", "127.0.0.1:0", *options, code=code).stderr


def night(machine):
    """Three parts, with a job that spans the first two and ends between the last two."""
    secret = {"pid": 5, "command": "python private.py", "name": "python", "user": "bob"}
    jobs = [(range(10, 2400), TRAIN), (range(3000, 3100), secret)]
    for part in range(3):
        contents = story(1200 * part, 1200 * part + 1200, jobs, [(range(1100, 1300), HOT)])
        save(machine, contents, name=f"h/history.{part + 1:05}.jsonl.gz")
    return machine.folder / "h"


def test_the_routes(machine):
    assert Server(machine).request("/api/past").status == 404
    server = Server(machine, "--history", night(machine), "-d", 1)
    period = f"since={stamp(0)}&until={stamp(3600)}"
    past = server.json(f"/api/past?{period}", lambda past: past["complete"])
    assert [(job["id"], job["name"], job["end_time"]) for job in past["jobs"]] == [
        ("pid:5", "python", stamp(3100)),
        ("slurm:7", "<i>llama", stamp(2400)),
    ]
    (finding,) = past["findings"]
    assert (finding["first_seen_time"], finding["end_time"]) == (stamp(1100), stamp(1300))
    util = past["gpus"][0]["util_percent"]
    assert (past["step_seconds"], util[:2], util[239:241], util[-1]) == (10, [0, 50], [50, 0], None)

    close = server.json(f"/api/past?since={stamp(2390)}&until={stamp(2410)}")
    assert (close["step_seconds"], close["gpus"][0]["util_percent"][4:6]) == (2, [50, 0])
    assert ([job["id"] for job in close["jobs"]], close["findings"]) == (["slurm:7"], [])

    report = server.json(f"/api/report?{period}&job=slurm:7&format=json")
    assert (report["gpu_memory_peak_bytes"], report["first_to_leave"]["time"]) == (GIB, stamp(2400))
    page = server.request(f"/api/report?{period}", Accept_Encoding="gzip")
    assert (b"python" in gzip.decompress(page.body), b"private" in gzip.decompress(page.body)) == (
        True,
        False,
    )
    for query, status in [
        ("past?since=soon", 400),
        ("past?x", 400),
        ("report?until=2001-01-01", 404),
    ]:
        assert server.request(f"/api/{query}").status == status


def test_a_new_file_ends_nothing_that_it_cannot_see(machine):
    hung = {"describe": "gpus", "id": 0, "index": 0, "state": "stale"}
    parts = [story(0, 10, [(range(99), TRAIN)], [(range(99), HOT)])]
    for first in (10, 20):
        parts.append(member([hung, *(sample(first + t, [[0, *"ssss"]]) for t in range(10))]))
    for number, part in enumerate([*parts, story(30, 40)], 1):
        save(machine, part, name=f"h/history.{number:05}.jsonl.gz")
    server = Server(machine, "--history", machine.folder / "h", "-d", 1)
    past = server.json(f"/api/past?since={stamp(0)}&until={stamp(40)}", lambda p: p["complete"])
    assert [each["end_time"] for each in past["jobs"] + past["findings"]] == [stamp(30)] * 2


def workers_of(server):
    return children_named(server.process.pid, "warptop-past")


def test_a_query_that_takes_for_ever_holds_up_nothing(machine):
    (machine.folder / "token").write_text("t")
    server = Server(machine, "--history", night(machine), "--token-file", machine.folder / "token")
    assert server.request("/api/past").status == server.request("/api/report").status == 401
    paths = ["/api/past", f"/api/report?since={stamp(0)}&until={stamp(9)}"]
    assert [server.request(path, X_Warptop_Token="t").status for path in paths] == [200, 200]
    stopped = workers_of(server)
    for pid in stopped:
        os.kill(pid, signal.SIGSTOP)

    def ask(path):
        client = socket.create_connection(server.address, PATIENCE)
        client.sendall(f"GET {path} HTTP/1.1\r\nX-Warptop-Token: t\r\n\r\n".encode())
        return client

    waiting = [ask(path) for path in [paths[0]] * 3 + paths[1:]]
    assert server.request("/metrics", X_Warptop_Token="t").status == 200
    assert server.request(paths[1], X_Warptop_Token="t").status == 200
    waiting.pop(1).close()
    waiting.pop().close()
    until(lambda: len(set(stopped) & set(workers_of(server))) == 1)  # the report was given up
    os.kill(min(stopped), signal.SIGKILL)
    assert [client.recv(12) for client in waiting] == [b"HTTP/1.1 500", b"HTTP/1.1 200"]
    for client in waiting:
        client.close()


def open_report(browser, selector):
    browser.click(selector)
    return browser.until("document.querySelector('iframe').srcdoc")


def test_the_page_zooms_and_opens_a_job(machine):
    network = loopback(machine)
    browser = Browser(machine.folder, network)
    machine.leftovers.callback(browser.close)
    server = Server(machine, "--history", night(machine), "-d", 1, prefix=network)
    browser.open(f"{server.url}/?since={stamp(0)}&until={stamp(3600)}")
    browser.wait_for("<i>llama")
    assert "GPU 0 is hot" in browser.texts("#past-findings")[0]

    box = browser.eval("document.querySelector('.plot').getBoundingClientRect().toJSON()")
    for kind, share in [("mousePressed", 0.6), ("mouseMoved", 0.7), ("mouseReleased", 0.7)]:
        place = {"x": box["x"] + share * box["width"], "y": box["y"] + 5}
        browser.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)
    browser.wait_for("None in this period")
    since = browser.eval("Date.parse(new URLSearchParams(location.search).get('since'))")
    assert since / 1000 == pytest.approx(START + 2165, abs=15)

    assert "GPU use of slurm:7" in open_report(browser, "#past-jobs button")
    last_minutes = open_report(browser, "[data-part=end]")
    assert "2027-01-15 08:30:04 to 08:40:04 UTC" in last_minutes
    assert "left the GPU at 08:40:00 UTC" in last_minutes
    browser.click("[data-part='']")
    browser.click("#zoom-out")
    browser.wait_for("GPU 0 is hot")
    browser.open(f"{server.url}/?since={stamp(0)}&until={stamp(600)}")
    browser.wait_for("after Jan 15, 08:19:59")  # and not "running"
    browser.click("[data-period='7d']")
    browser.wait_for("H100 80GB")
    browser.click("[data-period='']")
    browser.wait_for("No process is listed")
    assert not browser.seen("Runtime.exceptionThrown")


def test_a_job_that_dies_unattended_is_found(machine):
    """From the notification, from `events`, and from what the page asks for."""
    env = {"SLURM_JOB_ID": "7", "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    ranks = [machine.process(env=env | {"RANK": n, "LOCAL_RANK": n}) for n in "01"]
    machine.show(*(h100(util=90, processes=[uses(rank, 70_000, 90)]) for rank in ranks))
    receiver = Receiver(machine)
    server = Server(machine, "--history", machine.folder / "h", "--notify", receiver.url)
    until(lambda: samples_in(machine, "h") > 5)
    ranks[1].kill()
    machine.show(h100(util=100, processes=[uses(ranks[0], 70_000, 100)]), h100())
    assert "slurm:7" in receiver.wait_for("finding_began")["text"]
    ranks[0].kill()
    machine.show(h100(), h100())
    cleared = receiver.wait_for("finding_cleared")
    assert "as slurm:7 has ended" in cleared["text"]

    report = machine.run(*shlex.split(cleared["report_command"])[1:]).stdout
    assert f"rank 1 (pid {ranks[1].pid}" in report
    assert "GPU 1 68.4/79.6G" in report
    assert ", cat) ended after" in machine.run("events", "h", "--since", "1h").stdout
    past = server.json("/api/past", lambda past: past["jobs"][0]["end_time"])
    assert [finding["kind"] for finding in past["findings"]] == ["rank_missing"]


def test_what_ended_while_its_machine_was_down_is_told(machine):
    """And so is a driver that has not come back with the machine."""
    hang = {"kind": "hang", "finding_id": "1", "job_id": "slurm:7", "message": "it hangs"}
    first = int(time.time()) - START - 7200
    always = range(first, first + 20)
    jobs = [(always, {"job_id": "slurm:7"})]
    before = story(first, first + 20, jobs, [(always, hang)], host=socket.gethostname())
    save(machine, before, name="h/history.00001.jsonl.gz")
    machine.show(h100(), faults={"nvmlInit": 9})
    receiver = Receiver(machine)
    options = ["--history", machine.folder / "h", "--notify", receiver.url, "--notify-jobs"]
    server = Server(machine, *options)
    assert "driver" in receiver.wait_for("finding_began")["text"]
    assert server.request("/healthz").status == 503

    server.stop()
    machine.show(h100())
    Server(machine, *options)
    until(lambda: "as slurm:7 has ended: it hangs" in str(receiver.posts))
    command = shlex.split(receiver.wait_for("job_ended")["report_command"])
    assert machine.json(*command[1:])["gpu_memory_peak_bytes"] == GIB


def test_a_fault_that_outlasts_a_restart_is_sent_again(machine):
    machine.show(h100(ecc_uncorrected=1))
    server = Server(machine, "--history", machine.folder / "h")
    until(lambda: samples_in(machine, "h") > 2)
    server.stop()
    receiver = Receiver(machine)
    server = Server(machine, "--history", machine.folder / "h", "--notify", receiver.url)
    receiver.wait_for("finding_began")
    server.stop()
    assert [event["finding"]["kind"] for event in receiver.events()] == ["ecc"]


def test_so_is_one_that_takes_a_while_to_be_found_again(machine):
    job = machine.process()
    scene = h100(processes=[uses(job, 81_000)], memory_used_mib=81_000)
    options = ["--history", machine.folder / "h", "--notify-level", "notice", "--notify"]
    receivers = [Receiver(machine), Receiver(machine)]
    machine.show(scene)
    server = Server(machine, *options, receivers[0].url)
    began = receivers[0].wait_for("finding_began")
    server.stop()
    machine.show(h100(processes=[uses(job)]))
    server = Server(machine, *options, receivers[1].url)
    server.json("/api/snapshot")
    machine.show(scene)
    assert receivers[1].wait_for("finding_began")["finding"]["id"] == began["finding"]["id"]
