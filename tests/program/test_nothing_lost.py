"""Recordings whose figures a clock, a hang, a crowd or a full disk could bend."""

import gzip
import json
import subprocess

import pytest
from guest import forked
from harness import GIB, PATIENCE, unshare, until
from recordings import member, sample, save, steady

import warptop


@pytest.mark.parametrize("names", ["r.{:05}.jsonl.gz", "{}th"], ids=["parts", "renamed"])
@pytest.mark.parametrize(("step", "at"), [(-200, 150), (-200, 200), (-5000, 150), (3600, 150)])
def test_a_clock_that_is_set_among_rotated_files(machine, names, step, at):
    def part(first):
        seconds = range(first, first + 100)
        return member([sample(t, [[0, 5, 100, 100 * t, 0]], [], step * (t >= at)) for t in seconds])

    files = [save(machine, part(100 * n), name=names.format(n + 1)) for n in range(4)]
    summary = machine.json("report", *files)
    assert [summary[key] for key in ("samples", "seconds", "energy_joules")] == [400, 399, 39900]


def test_a_part_from_after_a_reboot_with_a_slow_clock(machine):
    rebooted = [sample(t, [[0, 5, 100, 0, 0]], [], 70) | {"uptime": t} for t in range(100)]
    save(machine, steady(0, 100), name="h/r.00001.jsonl.gz")
    save(machine, member(rebooted), name="h/r.00002.jsonl.gz")
    assert machine.json("report", "h")["samples"] == 200


@pytest.mark.parametrize("watts", ["s", 100], ids=["all readings", "the counter alone"])
def test_the_counter_covers_a_hang(machine, watts):
    def gpu(second):
        return [0, "s", watts, "s", 1] if 2 < second < 11 else [0, 50, 100, 150 * second, 1]

    samples = [sample(second, [gpu(second)], [[0, 50, GIB]]) for second in range(13)]
    summary = machine.json("report", save(machine, member(samples, [{"user": "ann"}])))
    assert summary["energy_joules"] == summary["users"][0]["energy_joules"] == 1800


def test_more_ranks_than_descriptors(machine):
    for rank in range(300):
        samples = [sample(t, [[0, 50, 100, 100 * t, 1]], [[0, 50, GIB]]) for t in range(3)]
        facts = {"rank": rank, "launcher": "mpich", "job_id": "mpich:1"}
        contents = member(samples, [facts], f"n{rank}", subject="command", is_rank=True)
        save(machine, contents, name=f"job/{rank}.gz")
    summary = machine.json("report", "job", prefix=["prlimit", "--nofile=128:128"])
    assert (len(summary["processes"]), summary["energy_joules"]) == (300, 300 * 200)


def test_processes_past_the_limit_are_counted_once(machine):
    crowd = [[number, 0, GIB] for number in range(1100)]
    samples = [sample(t, [[0, 0, 100, 0, 1100]], crowd[50 * (t > 2) :]) for t in range(8)]
    jobs = [{"job_id": f"j:{number}"} for number in range(1100)]
    summary = machine.json("report", save(machine, member(samples, jobs)))
    assert (len(summary["processes"]), summary["processes_left_out"]) == (1000, 100)
    assert len(summary["jobs"]) == 1100


@pytest.mark.parametrize(
    "remnant",
    [steady(0, 9)[:30], steady(0, 9)[:1], steady(0, 9)[:220], bytes(5000), bytes(3), b'{"warpt'],
    ids=["30 bytes", "1 byte", "no sample", "zeros", "3 zeros", "unpacked"],
)
def test_what_is_left_of_one_ranks_file_is_skipped(machine, remnant):
    files = [save(machine, remnant, name="0.gz"), save(machine, steady(0, 9), name="1.gz")]
    result = machine.run("report", *files, "--json")
    assert json.loads(result.stdout)["samples"] == 9
    assert ("0.gz" in result.stderr, result.stderr.count("\n")) == (True, 1)


@pytest.mark.unsanitized
def test_a_sample_of_a_large_cluster_is_read(machine):
    count = 24000
    rows = [[number, 50, 100, 0, 0, *[123456789.5] * 14] for number in range(count)]
    columns = {"gpus": ["util_percent", "power_watts", "energy_joules", *"abcdefghijklmno"]}
    contents = member([sample(0, rows)], gpu_count=count, columns=columns)
    assert max(map(len, gzip.decompress(contents).splitlines())) > 4 << 20
    assert machine.run("export", save(machine, contents)).stdout.count("\n") == 1 + count


@pytest.mark.parametrize("options", [[], ["--force"], ["--rotate-time", "0.1", "--force"]])
def test_a_second_recorder_is_refused(machine, options):
    command = ["record", "-o", "r.jsonl.gz", "-d", "0.02", *options]
    first = machine.start([machine.program, *command], machine.env, cwd=machine.folder)
    until(lambda: any(path.stat().st_size for path in machine.folder.glob("r.*gz")))
    for _ in range(3):
        assert "another warptop is writing" in machine.run(*command, code=1).stderr
    first.terminate()
    assert first.wait(PATIENCE) == 0
    assert machine.run("report", *machine.folder.glob("r.*gz")).stderr == ""


@pytest.mark.unsanitized
@forked
def test_a_second_tracker_is_refused(machine):
    with warptop.track(record="r.gz"):
        with pytest.raises(FileExistsError, match="another recorder"):
            warptop.track(record="r.gz", overwrite=True).start()
        assert "another warptop" in machine.run("run", "--force", "-or.gz", "true", code=1).stderr
    machine.run("run", "--force", "-o", "r.gz", "true")


def test_a_restart_on_a_full_disk_prunes_first(machine):
    for number, contents in enumerate([steady(0, 2000), steady(2000, 2010), b""], 1):
        save(machine, contents, name=f"old/r.{number:05}.jsonl.gz")
    record = f"{machine.program} record -o r.jsonl.gz -d .02 --rotate-size 1M --duration .1"
    script = (
        "mkdir disk && mount -t tmpfs -o size=256k none disk && cd disk && cp ../old/* . && "
        f"{{ cat /dev/zero >filler; {record} --keep 9; ls; {record} --keep 2 && ls; }}"
    )
    command = [*unshare("-m"), "sh", "-c", script]
    done = subprocess.run(
        command, env=machine.env, cwd=machine.folder, capture_output=True, text=True
    )
    parts = [f"r.{number:05}.jsonl.gz" for number in (1, 2, 2, 3)]
    assert done.stdout.split() == ["filler", *parts[:2], "filler", *parts[2:]], done.stderr


@pytest.mark.parametrize(
    ("second", "warns"),
    [
        ({"first": 500}, True),
        ({"command": "other.py"}, True),
        ({"first": 500, "is_rank": True}, True),
        ({"command": "train.py --node-rank 1", "host": "node2"}, False),
        ({"first": 5}, False),
    ],
)
def test_two_runs_in_one_report_point_to_compare(machine, second, warns):
    def run(name, first=0, command="train.py", **more):
        contents = steady(first, first + 10, subject="command", command=command, **more)
        return save(machine, contents, name=name)

    said = machine.run("report", run("a"), run("b", **second)).stderr
    assert ("warptop compare" in said) == warns
