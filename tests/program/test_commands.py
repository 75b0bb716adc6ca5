"""The command line: filters, formats, errors, and text that tries to break out."""

import csv
import io
import json
import os
import re
import subprocess
import unicodedata

import pytest
from fake_proc import FakeProc
from harness import PATIENCE, ROOT, h100, uses

COMMANDS = [
    "status",
    "ps",
    "jobs",
    "why",
    "kernels",
    "stream",
    "serve",
    "licenses",
    "doctor",
    "pick",
    "fields",
    "completions",
    "run",
    "record",
    "replay",
    "report",
    "export",
    "events",
    "compare",
]

ON_REQUEST_ONLY = [
    "merged",
    "board",
    "limits",
    "settings",
    "engines",
    "sensors",
    "slowdowns",
    "repairs",
    "samples",
    "instances",
    "arguments",
]


@pytest.fixture
def busy(machine):
    """Three GPUs, a launcher with two ranks, and another user's process."""
    proc = FakeProc(machine)
    proc.add(1, "init", ppid=0)
    proc.add(10, "bash run.sh")
    proc.add(11, "python a.py", ppid=10, env={"SLURM_JOB_ID": 77})
    proc.add(12, "python b.py", ppid=10, env={"SLURM_JOB_ID": 77})
    proc.add(13, "python loader.py", ppid=12)
    proc.add(20, "python c.py", uid=54321)
    machine.show(
        h100(processes=[uses(11, 1024, sm=80)]),
        h100(processes=[uses(12, 3072, sm=20), uses(20, 2048, sm=60)]),
        h100(),
    )
    return machine


@pytest.mark.parametrize(
    ("arguments", "pids"),
    [
        ([], [11, 12, 20]),
        (["-g", "1"], [12, 20]),
        (["-g", "0-1", "-u", "root"], [11, 12]),
        (["-g", "0", "-g", "2"], [11]),
        (["-g", "GPU-5e000100"], [12, 20]),
        (["-g", "0000:10:00.0"], [11]),
        (["-u", "54321"], [20]),
        (["-p", "10"], [11, 12]),
        (["-p", "11,20"], [11, 20]),
        (["-p", "1"], [11, 12, 20]),
        (["--job", "slurm:77"], [11, 12]),
        (["--job", "77", "-g", "1"], [12]),
        (["--job", "7"], []),
        (["--sort", "mem"], [12, 20, 11]),
        (["--sort", "+SM%"], [12, 20, 11]),
        (["--sort", "-pid"], [20, 12, 11]),
        (["--all"], [11, 12, 20, 13]),
        (["--all", "-g", "0"], [11]),
        (["--all", "-p", "12"], [12, 13]),
    ],
)
def test_filters_and_order(busy, arguments, pids):
    assert [row["pid"] for row in busy.ps(*arguments)] == pids


@pytest.mark.parametrize(
    ("setting", "indices"), [("2,0", [0, 2]), ("1,-1,0", [1]), ("GPU-5e000200", [2]), ("1x", [1])]
)
def test_visible(busy, setting, indices):
    env = {"CUDA_VISIBLE_DEVICES": setting}
    assert [gpu["index"] for gpu in busy.status("--visible", env=env)["gpus"]] == indices
    assert len(busy.status(env=env)["gpus"]) == 3


def test_nothing_visible(busy):
    result = busy.run("status", "--visible", env={"CUDA_VISIBLE_DEVICES": ""}, code=3)
    assert (result.stdout, "CUDA_VISIBLE_DEVICES" in result.stderr) == ("", True)


def test_tree_totals(busy):
    lines = busy.run("ps", "--tree", "-o", "pid,sm,mem,command", "--no-header").stdout.splitlines()
    assert [" ".join(line.split()) for line in lines] == [
        "1 Σ80 Σ6.0G init",
        "20 60 2.0G ├ c.py",
        "10 Σ50 Σ4.0G └ run.sh",
        "11 80 1.0G ├ a.py",
        "12 20 3.0G └ b.py",
    ]


def test_status_says_who_uses_each_gpu(busy):
    lines = busy.run("status").stdout.splitlines()
    assert re.fullmatch(
        r" +1 +H100 80GB HBM3 +0% +5.0/79.6G +41°C +73/700W +root b.py 3.0G, 54321 c.py 2.0G",
        lines[3],
    )
    assert busy.run().stdout.splitlines() == lines


def test_colour_and_ascii(busy):
    assert "\033[" not in busy.run("status").stdout
    assert "\033[" in busy.run("status", "--color", "always").stdout
    assert busy.run("status", "--ascii").stdout.isascii()
    assert busy.run("ps", "--tree", env={"LANG": "C"}).stdout.isascii()


def test_watch_and_count(busy):
    assert len(busy.run("stream", "--count", 3, "-d", "50ms").stdout.splitlines()) == 3
    watcher = busy.start(
        [busy.program, "status", "--watch", "-d", "0.05"], busy.env, stdout=subprocess.PIPE
    )
    assert sum(b"USED BY" in watcher.stdout.readline() for _ in range(18)) == 3


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--bogus"], "--bogus"),
        (["-Z"], "-Z"),
        (["bogus"], "bogus"),
        (["status", "extra"], "extra"),
        (["status", "--tree"], "--tree"),
        (["status", "--json=1"], "--json"),
        (["status", "-d"], "--interval"),
        *[
            (["status", "-d", bad], bad)
            for bad in ("0", "-1", "nan", "1e999", "0x10", "soon", "1,5")
        ],
        (["status", "-g", "9"], "'9'"),
        (["status", "-g", ""], "--gpu"),
        (["status", "--color", "pink"], "pink"),
        (["ps", "-o", "pid,bogus"], "bogus"),
        (["ps", "--sort", "bogus"], "bogus"),
        (["ps", "--format", "xml"], "xml"),
        (["ps", "-p", "abc"], "abc"),
        (["stream", "--count", "0"], "--count"),
        (["pick", "--min-free", "20"], "unit"),
        (["fields", "bogus"], "bogus"),
        (["doctor", "-p", "1,2"], "one pid"),
        (["completions"], "shell"),
    ],
)
def test_wrong_usage(machine, arguments, named):
    result = machine.run(*arguments, code=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert named in result.stderr


@pytest.mark.parametrize("library", ["/no/such/library.so", "libc.so.6"])
def test_no_driver_is_never_a_demo(machine, library):
    result = machine.run(env={"WARPTOP_NVML": library}, code=3)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_a_driver_without_gpus(machine):
    machine.show()
    assert "no GPU" in machine.run("status", code=3).stderr


@pytest.mark.parametrize("command", ["status", "ps", "stream", "fields", "pick", "--help"])
def test_a_full_disk(machine, command):
    with open("/dev/full", "w") as full:
        result = machine.run(command, stdout=full, code=1)
    assert result.stderr == "warptop: cannot write the output: No space left on device\n"


@pytest.mark.parametrize("command", [["stream"], ["status", "--watch"], ["fields"]])
def test_a_closed_pipe_ends_it_quietly(machine, command):
    reader, writer = os.pipe()
    os.close(reader)
    assert machine.run(*command, stdout=writer).stderr == ""
    os.close(writer)


@pytest.fixture
def hostile(machine):
    process = machine.process(b'=cmd|"a",b\x1b[2J\nsecond\xff\xc2\x9b\xe2\x80\xae;@x \\')
    machine.show(h100(name_hex=b"GPU\x1b]0;x\x07\xf8\x95\r\n".hex(), processes=[uses(process)]))
    return machine


@pytest.mark.parametrize(
    "command", [["status"], ["ps"], ["ps", "--full"], ["ps", "--tree"], ["doctor"]]
)
def test_hostile_names_never_reach_the_terminal(hostile, command):
    text = hostile.run(*command, code=None).stdout
    assert not [c for c in text if unicodedata.category(c) in ("Cc", "Cf") and c != "\n"]
    assert not any(line.startswith("second") for line in text.splitlines())


def test_hostile_names_in_data(hostile):
    clean = '=cmd|"a",b�[2J second���;@x \\'
    snapshot = hostile.status()
    assert (snapshot["processes"][0]["command"], snapshot["gpus"][0]["name"]) == (
        clean,
        "GPU�]0;x���  ",
    )
    rows = list(
        csv.reader(io.StringIO(hostile.run("ps", "--format", "csv", "-o", "command,rank").stdout))
    )
    assert rows == [["command", "rank"], ["'" + clean.replace(";@", ";'@"), ""]]


def test_a_huge_command_is_bounded(machine):
    machine.show(h100(processes=[uses(FakeProc(machine).add(9, "python " + "é" * 900_000))]))
    assert 4000 < len(machine.ps()[0]["command"].encode()) < 4096


@pytest.mark.parametrize(
    "command",
    [
        [],
        ["status", "--json"],
        ["ps"],
        ["ps", "--format", "csv"],
        ["ps", "--format", "json", "-o", "pid"],
        ["stream", "-c", "1"],
        ["jobs"],
        ["jobs", "--json"],
        ["doctor"],
        ["doctor", "--json"],
        ["pick", "--min-free", "1G"],
    ],
)
def test_the_demo_is_labelled_in_every_output(machine, command):
    result = machine.run("--demo", *command)
    assert re.search(r'DEMO|"source":"demo"|,demo\n', result.stdout + result.stderr)
    assert machine.calls() == []


def test_the_demo_moves_and_tells_its_story(machine):
    stream = machine.stream("--demo")
    first = stream.next()
    assert len(first["gpus"]) == 8
    assert {job["launcher"] for job in first["jobs"]} == {"openmpi", "torchrun", "ray", "jupyter"}
    assert [finding["kind"] for finding in first["findings"]] == [
        "hang",
        "straggler",
        "cpu_starved",
        "throttled",
        "idle_holder",
    ]
    stream.until(lambda s: s["gpus"][7]["util_percent"] != first["gpus"][7]["util_percent"])


def test_fields_lists_every_key(busy):
    keys = {}
    for field in busy.json("fields"):
        assert field["help"]
        if field["group"] not in ON_REQUEST_ONLY:
            keys.setdefault(field["scope"], set()).add(field["key"])
    snapshot = busy.status("--window", 0.1)
    assert set(snapshot["gpus"][0]) == keys["gpu"] | {"unknown", "mig"}
    assert set(snapshot["processes"][0]) == keys["process"] | {"unknown"}
    assert set(snapshot["jobs"][0]) == keys["job"] | {"unknown", "members"}
    assert (
        len(busy.run("ps", "-o", ",".join(keys["process"]), "--format", "csv").stdout.splitlines())
        == 4
    )


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples_and_the_manual_has_every_option(machine, command):
    text = machine.run(*command.split(), "--help").stdout
    assert "warptop" in text.partition("Examples:")[2]
    assert max(map(len, text.splitlines())) <= 80
    manual = (ROOT / "docs/warptop.1").read_text().replace("\\-", "-")
    assert [
        name
        for name in [command, *re.findall(r"^ +(?:-., )?(--[a-z-]+)", text, re.M)]
        if name not in manual
    ] == []


def test_version(machine):
    assert re.fullmatch(r"warptop \d+\.\d+\.\d+\n", machine.run("--version").stdout)


def test_sorting_by_a_column_that_is_not_shown(machine):
    last, first = machine.process("b.py"), machine.process("a.py")
    machine.show(h100(processes=[uses(last), uses(first)]))
    rows = machine.ps("-o", "pid", "--sort", "arguments")
    assert [row["pid"] for row in rows] == [first.pid, last.pid]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ps --format t", "table"), ("export --format t", "trace"), ("ps -o sm_p", "sm_percent")],
)
def test_bash_offers_the_values_of_the_command_at_hand(machine, typed, offered):
    script = machine.run("completions", "bash").stdout
    ask = f'COMP_WORDS=(warptop {typed}); COMP_CWORD=3; _warptop; echo "${{COMPREPLY[@]}}"'
    assert subprocess.check_output(["bash", "-c", script + ask], text=True).split() == [offered]


def test_install_and_completions(machine):
    prefix = machine.folder / "prefix"
    subprocess.run(
        ["cmake", "--install", machine.build, "--prefix", prefix], check=True, capture_output=True
    )
    share = prefix / "share"

    def output(*command):
        result = subprocess.run(
            command, env=machine.env, capture_output=True, text=True, timeout=PATIENCE
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    assert json.loads(output(prefix / "bin/warptop", "status", "--json"))["source"] == "live"
    assert "GPU" in output("man", "--warnings", "-l", share / "man/man1/warptop.1")
    ask = 'COMP_WORDS=(warptop ps --format c); COMP_CWORD=3; _warptop; echo "${COMPREPLY[@]}"'
    assert output("bash", "-c", f". {share}/bash-completion/completions/warptop; {ask}") == "csv\n"
    fish = f"source {share}/fish/vendor_completions.d/warptop.fish; complete -C 'warptop pick --mi'"
    assert output("fish", "--no-config", "-c", fish).startswith("--min-free")
    zsh = "_arguments() { print -l -- $@ }; words=(warptop pick); "
    zsh += f"f() {{ . {share}/zsh/site-functions/_warptop }}; f"
    assert "--wait[" in output("zsh", "-fc", zsh)


def test_a_closed_stdout(machine):
    result = machine.run("status", prefix=["sh", "-c", 'exec "$@" >&-', "sh"], code=1)
    assert "cannot write the output" in result.stderr
