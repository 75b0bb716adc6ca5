"""Folders in place of files, --since and --until, and following a file that grows."""

import gzip
import json
import zlib
from datetime import UTC, datetime

import pytest
from guest import forked
from recordings import START, member, sample, save, stamp, steady

import warptop


def hours(machine, count=4):
    for part in range(count):
        save(machine, steady(100 * part, 100 * part + 100), name=f"h/h.{part + 1:05}.jsonl.gz")
    return "h"


def test_a_folder_is_its_recordings_and_nothing_else(machine):
    folder = hours(machine)
    for name in ("page.html", "summary.json", ".hidden.gz"):
        save(machine, b'{"schema": 1}\n', name=f"h/{name}")
    save(machine, b"index, utilization.gpu [%]\n0, 5 %\n", name="h/log.csv")
    result = machine.run("report", folder, "h/h.00002.jsonl.gz", "--json")
    files = sorted((machine.folder / folder).glob("h.*"))
    assert (json.loads(result.stdout), result.stderr) == (machine.json("report", *files), "")
    assert json.loads(result.stdout)["samples"] == 400
    assert "input" in machine.run("report", "h", "--html", files[0], "--force", code=2).stderr
    (machine.folder / "empty").mkdir()
    assert "no recordings in empty" in machine.run("export", "empty", code=1).stderr


def test_neighbouring_periods_add_up(machine):
    folder = hours(machine)
    first = machine.json("report", folder, "--until", stamp(150))
    second = machine.json("report", folder, "--since", stamp(150))
    assert (first["seconds"], second["seconds"], second["start_time"]) == (150, 249, stamp(150))
    assert first["energy_joules"] + second["energy_joules"] == 399 * 100
    rows = machine.run("export", folder, "--since", stamp(199), "--until", stamp(201)).stdout
    assert [row.split(",")[0] for row in rows.split("\n")[1:-1]] == [*map(stamp, (199, 200, 201))]


def test_parts_outside_the_period_are_not_read(machine):
    folder = hours(machine)
    save(machine, steady(0, 100, warptop_recording=2), name="h/h.00001.jsonl.gz")
    assert "newer format" in machine.run("report", folder).stderr
    assert machine.run("report", folder, "--since", stamp(100)).stderr == ""


@pytest.mark.parametrize("part_seconds", [100, 2000])
@pytest.mark.parametrize(("at", "step"), [(250, -40), (210, -90), (250, -170), (590, -300)])
def test_a_clock_that_was_set_back_hides_no_sample(machine, part_seconds, at, step):
    samples = [sample(t, [[0, 5, t, 0, 0]], clock_step=step * (t >= at)) for t in range(600)]
    for part, first in enumerate(range(0, 600, part_seconds), 1):
        save(machine, member(samples[first : first + part_seconds]), name=f"h/h.{part:05}.jsonl.gz")
    for since in range(100, 600, 35):
        period = ["--since", stamp(since), "--until", stamp(since + 5)]
        lines = machine.run("export", "h", "--format=jsonl", *period, code=None).stdout
        wanted = {t for t, row in enumerate(samples) if 0 <= row["time"] - START - since <= 5}
        assert wanted <= {json.loads(line)["power_watts"] for line in lines.splitlines()}


@pytest.mark.parametrize(
    ("zone", "text"),
    [
        ("UTC", "2027-01-15 08:02"),
        ("EST5", "2027-01-15 03:02:00"),
        ("EST5", "2027-01-15T08:02:00Z"),
        ("UTC", "2027-01-15t13:32:00.000+05:30"),
        ("EST5", "2027-01-15 08:02 UTC"),
    ],
)
def test_ways_to_write_a_time(machine, zone, text):
    summary = machine.json("report", hours(machine), "--since", text, env={"TZ": zone})
    assert summary["start_time"] == stamp(120)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--since", "1800000000"], 2, "a time such as 2h"),
        (["--since", "01/02/2027"], 2, "a time such as 2h"),
        (["--until", "2027-02-30"], 2, "a time such as 2h"),
        (["--since", "1h", "--until", "2h"], 2, "later than --until"),
        (["--since", "2031-01-01"], 1, "nothing was recorded since 2031-01-01 00:00:00"),
    ],
)
def test_bad_periods(machine, arguments, code, words):
    assert words in machine.run("report", hours(machine), *arguments, code=code).stderr


def test_a_part_of_a_command_has_its_own_length(machine):
    end = gzip.compress(b'{"end": true, "exit_code": 0, "seconds": 99}\n')
    name = save(machine, steady(0, 100, subject="command", ends=False), end)
    assert machine.json("report", name, "--since", stamp(60))["seconds"] == 39
    assert machine.json("report", name, "--until", stamp(60))["exit_code"] is None


@pytest.mark.unsanitized
@forked
def test_load_takes_a_folder_and_times(machine):
    since = datetime.fromtimestamp(START + 90, UTC)
    recording = warptop.load(hours(machine), since=since, until=START + 110)
    assert (len(list(recording)), recording.summary().seconds) == (21, 20)
    with pytest.raises(ValueError, match="since is a time such as"):
        warptop.load("h", since="soon")


def test_replay_follows_a_file_and_then_its_successor(machine, live):
    def lines(first, end):
        samples = [sample(second, [[0, 5, 100 + second, 0, 0]]) for second in range(first, end)]
        return gzip.decompress(member(samples, ends=False)).splitlines(keepends=True)

    packer = zlib.compressobj(wbits=31)
    pieces = [packer.compress(line) + packer.flush(zlib.Z_SYNC_FLUSH) for line in lines(0, 9)]
    path = machine.folder / save(machine, *pieces[:4], name="h/h.00001.jsonl.gz")
    terminal = live("replay", path.parent, ready="following")
    with path.open("ab", buffering=0) as file:
        file.write(b"".join(pieces[4:8]) + pieces[8][:5])
        terminal.wait_for("104W")
        file.write(pieces[8][5:] + b"".join(pieces[9:]))
        terminal.wait_for("108W")
    save(machine, *lines(9, 30), name="h/h.00002.jsonl.gz")
    terminal.wait_for("129W", "+0:29")
