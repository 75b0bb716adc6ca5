"""The live view's past: zooming, stepping back, ended jobs and a history folder."""

import gzip
import json
import re
import socket
import time
from datetime import UTC, datetime

import pytest
from harness import h100, until, uses
from recordings import START, save, story

XID = {"kind": "xid", "severity": "warning", "gpu": 0, "message": "GPU 0 had trouble at night"}


def write_history(machine, hours, host=None):
    """A sample a minute, in hourly files, up to now. Five hours ago night.py ran for an hour,
    with a finding; and ten hours ago, utilisation was 100% for one sample."""
    now = int(time.time())
    folder = machine.folder / "history"
    folder.mkdir()
    columns = {"host": [], "gpus": ["util_percent"], "processes": ["sm_percent"]}
    gpu = {"index": 0, "name": "H100", "state": "ok", "processes_state": "ok"}
    process = {"pid": 4242, "gpu": 0, "type": "C", "resolved": True, "command": "night.py"}
    for hour in range(hours):
        start = now - (hours - hour) * 3600
        is_night = hours - hour == 5
        lines = [
            {
                "warptop_recording": 1,
                "start": start,
                "interval": 60,
                "subject": "machine",
                "columns": columns,
            },
            {"describe": "host", "id": 0, "name": host or socket.gethostname(), "state": "ok"},
            {"describe": "gpus", "id": 0} | gpu,
            {"describe": "processes", "id": 0} | process,
            {"describe": "findings", "id": 0} | XID,
        ]
        for at in range(start + 60, start + 3601, 60):
            rows = {
                "gpus": [[0, 100 if at == now - 10 * 3600 else 33]],
                "processes": [[0, 33]] * is_night,
                "findings": [[0]] * (is_night and at > start + 1800),
            }
            lines.append({"time": at, "uptime": at - now + 1e6, "host": [[0]]} | rows)
        text = "".join(json.dumps(line) + "\n" for line in [*lines, {"end": True}])
        (folder / f"history.{hour + 1:05}.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    return folder


def first_plot(terminal):
    """The rows of the first graph, from the top, with a # for each cell that has dots."""
    rows = re.findall(r"(?m)^.{5}[┤│]([^│]*)│", terminal.text().partition("└")[0])
    return [re.sub("[\u2801-\u28ff]", "#", row) for row in rows]


def is_drawn_throughout(terminal):
    rows = first_plot(terminal)
    return rows and all("#" in column for column in zip(*rows))


def test_an_ended_job_lingers_dimmed(live, machine):
    job = machine.process("python", "short.py", env={"SLURM_JOB_ID": "77"})
    stays = uses(machine.process("python", "long.py"), sm=1)
    machine.show(h100(processes=[uses(job, 7000), stays]))
    terminal = live("-d", 0.2, size=(120, 44), ready="short.py")
    machine.show(h100(processes=[stays]))
    terminal.until(lambda: len(terminal.lines("ago) short.py")) == 2)
    assert re.search(r"long\.py\n.* slurm:77 .* 6\.8G .*\(ended 0:\d\d ago\)", terminal.text())
    row = [line for line in terminal.text("-e").splitlines() if "short.py" in line][-1]
    assert set(re.findall(r"\033\[[\d;]*m", row)) <= {
        "\033[38;5;244m",
        "\033[0m",
        "\033[39m",
        "\033[49m",
    }
    terminal.press("End", "Enter")
    terminal.wait_for("how it was last seen", "GPU memory 6.8G")
    terminal.press("J")
    terminal.wait_for("ago) slurm:77")


def test_stepping_back_shows_what_was_there_while_sampling_goes_on(live, machine):
    job = machine.process("python", "gone.py")
    machine.show(h100(util=11, processes=[uses(job)]))
    terminal = live("-d", 0.1, size=(120, 30), ready="gone.py")
    machine.show(h100(util=22, remapped_rows=[0, 1, 1, 0], processes=[uses(job)]))
    terminal.wait_for("! GPU 0", "▲")
    machine.show(h100(util=33))
    terminal.wait_for("Utilisation 33%")
    terminal.wait_without("! GPU 0")

    terminal.press("N")
    terminal.wait_for("PAST", "Utilisation 22%", "! GPU 0", "gone.py")
    terminal.wait_without("ended")
    terminal.press(",")
    terminal.wait_without("! GPU 0")
    terminal.type("T-1h\n")
    terminal.wait_for("Utilisation 11%")
    terminal.press("k")
    terminal.wait_for("are for the present")

    machine.show(h100(util=44))
    seen = len(machine.calls("nvmlDeviceGetUtilizationRates"))
    until(lambda: len(machine.calls("nvmlDeviceGetUtilizationRates")) > seen + 3)
    assert "Utilisation 11%" in terminal.text()
    terminal.press("n")
    terminal.wait_for("! GPU 0")
    terminal.escape("PAST")
    terminal.wait_for("Utilisation 44%")
    terminal.press("[")
    terminal.wait_for("PAST")
    terminal.type("T+1h\n")
    terminal.wait_without("PAST")


def test_zooming_goes_from_a_minute_to_a_day(live):
    terminal = live(size=(100, 24), ready="└1m")
    for span in ["2m", "5m", "15m"]:
        terminal.press("z")
        terminal.wait_for(f"└{span}─")
    terminal.type("zzzzzzzZZZZ")
    terminal.press("?")
    terminal.wait_for("Keys")
    terminal.escape("Keys")
    terminal.wait_for("└15m─")
    terminal.type("Z" * 9)
    terminal.wait_for("└1m─")


@pytest.mark.parametrize("by_option", [True, False])
def test_a_history_is_drawn_at_once_and_reaches_back_a_day(live, machine, by_option):
    folder = write_history(machine, hours=26)
    machine.show(h100(util=33))
    arguments, env = (["--history", folder], {}) if by_option else ([], {"WARPTOP_HISTORY": folder})
    terminal = live(*arguments, env=env, size=(100, 24), ready="└15m")
    terminal.until(lambda: is_drawn_throughout(terminal))
    terminal.wait_without("reading…")
    assert "#" not in first_plot(terminal)[0]

    terminal.press("N")
    terminal.wait_for("PAST", " 4:29:", "night.py", XID["message"], "▲xid")
    terminal.escape("PAST")
    terminal.type("zzzz")
    terminal.until(
        lambda: first_plot(terminal)[0].count("#") == 1 and is_drawn_throughout(terminal)
    )
    peak = first_plot(terminal)[0]
    assert peak.index("#") / len(peak) == pytest.approx(14 / 24, abs=0.05)


def test_going_to_a_time_reads_the_history_that_far(live, machine):
    terminal = live("--history", write_history(machine, hours=8), size=(100, 24))
    terminal.type("T4.5h\n")
    terminal.wait_for("PAST", "night.py")


def test_stepping_back_crosses_a_gap_and_says_where_the_history_begins(live, machine):
    folder = write_history(machine, hours=8)
    for hour in (5, 6, 7, 8):
        (folder / f"history.{hour:05}.jsonl.gz").unlink()
    terminal = live("--history", folder, size=(100, 24))
    terminal.press("[")
    terminal.wait_for(" 4:00:", "night.py")
    terminal.type("ZZZZ")
    terminal.wait_for("No finer graph")
    terminal.until(lambda: len(re.findall(r"─\d\d:\d\d(?=─)", terminal.text())) >= 2)
    terminal.type("T3d\n")
    terminal.wait_for(" 7:59:", "earliest moment")


def test_short_jobs_in_a_history_can_be_reached_and_the_last_lingers(live, machine):
    end = int(time.time()) - START
    jobs = [
        (range(end - 3500 + 170 * i, end - 3495 + 170 * i), {"command": f"j{i}.py"})
        for i in range(21)
    ]
    save(machine, story(end - 3600, end, jobs, host=socket.gethostname()), name="h/h.jsonl.gz")
    terminal = live(
        "--history", machine.folder / "h", size=(100, 24), env={"TZ": "UTC"}, ready="ago) j20.py"
    )
    for number in (0, 1, 2):
        terminal.type(f"T{datetime.fromtimestamp(START + jobs[number][0].stop, UTC):%F %T}\n")
        terminal.wait_for("PAST", f"j{number}.py")


def test_another_hosts_history_is_named_and_not_drawn(live, machine):
    folder = write_history(machine, hours=1, host="elsewhere")
    terminal = live("--history", folder, size=(200, 24), ready="other hosts, such as elsewhere")
    assert not is_drawn_throughout(terminal)


def test_a_history_that_cannot_be_used_is_an_error(machine):
    assert "cannot read nowhere" in machine.run("--history", "nowhere", code=1).stderr
    assert "this machine" in machine.run("--history", ".", "--hosts", "a", code=2).stderr


def test_the_view_opens_with_what_was_just_recorded(live, machine):
    machine.show(h100(util=77, processes=[uses(machine.process("python", "earlier.py"))]))
    (machine.folder / "h").mkdir()
    machine.run("record", "-o", "h/r.jsonl.gz", "-d", 0.1, "--duration", 0.5)
    machine.show(h100(util=5))
    terminal = live("--history", machine.folder / "h", ready="Utilisation 5%")
    terminal.type("T-1h\n")
    terminal.wait_for("Utilisation 77%", "earlier.py")


def test_a_replay_zooms_out_over_what_it_skipped(live, machine):
    name = save(machine, story(0, 9000, findings=[(range(100, 200), XID)]))
    terminal = live("replay", machine.folder / name, size=(100, 24))
    terminal.type("pT8000\nzzz")
    terminal.wait_for("+2:13:20")
    terminal.type("zz")
    terminal.wait_for("▲xid")
    terminal.press("N")
    terminal.wait_for("+1:40 ", XID["message"])
