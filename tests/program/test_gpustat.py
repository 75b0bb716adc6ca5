"""`warptop gpustat` beside the real gpustat, on the same scene."""

import getpass
import json
import os
import pty
import re
import signal
import subprocess
import sys

import pytest
from captures import timeless
from fake_proc import FakeProc
from harness import PATIENCE, h100, uses

FLAGS = [
    "", "-cp", "-a", "-u", "-cu", "-f", "-F", "-e", "-e enc", "-edec", "-P", "-P draw",
    "--show-power=limit", "-cpuFP", "--id 1,0", "--no-header", "--no-proc", "-f --no-processes",
    "--gpuname-width 0", "--gpuname-width 10", "--gpuname-width=30", "--no-color", "-i 0",
    "--color -af", "--force-color -P draw", "--json", "--json --id 2",
]  # fmt: skip

# One interpreter serves every set of flags, and is spared gpustat's pauses.
THEIRS = """
import contextlib, io, json, sys, time
time.sleep = lambda seconds: None
from gpustat import cli, core
printed = []
for flags in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()) as text:
        cli.main("gpustat", *flags.split())
    printed.append(text.getvalue())
print(json.dumps(printed))
"""


def waiting(machine, *arguments):
    """A process that has finished starting, so that it uses no CPU."""
    process = machine.start(
        arguments, executable="/bin/sh", stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    process.stdout.readline()
    return process


def steady(text):
    """Without times, and without resident memory, which /proc gives only roughly."""
    text = re.sub(r'[ \d]{4}KB|(?<="cpu_memory_usage": )\d+', "<resident>", text)
    return re.sub(r"\d{4}-\d\d-\d\dT<time>\.\d{6}", "<time>", timeless(text))


def test_the_same_bytes_as_gpustat(machine):
    script = "echo; read line"
    train = waiting(machine, "/opt/bin/python", "-c", script, "two words", "", 'é"\\😀', "last")
    xorg = waiting(machine, "Xorg", "-c", script)
    machine.show(
        h100(
            util=87, temperature=61, fan=44, power_watts=412.9, encoder=55, decoder=6,
            memory_used_mib=12350.7,
            processes=[uses(xorg, 4, type="G"), uses(train, 12345.6), uses(4194303)],
        ),
        h100(name="Tesla T4", power_limit_watts=None, processes=[uses(train, None, type="CG")]),
        {"name": "Bare", "faults": {"nvmlDeviceGetCompute": 3, "nvmlDeviceGetGraphics": 3}},
        h100(faults={"*": 15}),
        h100(fan=10),
    )  # fmt: skip
    env = machine.env | {"TERM": "xterm-256color"}
    theirs = subprocess.check_output(
        [sys.executable, "-c", THEIRS, *FLAGS],
        env=env | machine.plain_driver(),
        timeout=PATIENCE,
    )
    for flags, expected in zip(FLAGS, json.loads(theirs), strict=True):
        ours = machine.run("gpustat", *flags.split(), env=env).stdout
        assert steady(ours) == steady(expected), flags


def test_through_the_link(machine):
    process = machine.process("/usr/bin/python3", "train.py")
    machine.show(h100(util=87, processes=[uses(process, 1234)]))
    (machine.folder / "gpustat").symlink_to(machine.program)
    command = [machine.folder / "gpustat", "-cup", "-P", "--no-header"]
    assert subprocess.check_output(command, env=machine.env, encoding="utf-8") == (
        "[0] NVIDIA H100 80GB HBM3 | 41°C,  87 %,   72 / 700 W |  1234 / 81559 MB | "
        f"{getpass.getuser()}:python3/{process.pid}(1234M)\n"
    )


def test_cpu_and_resident_memory(machine):
    machine.show(h100(processes=[uses(FakeProc(machine).add(11, "bin/a.out -v", cpu=500))]))
    resident = 256 * os.sysconf("SC_PAGESIZE")
    line = machine.run("gpustat", "-f").stdout.splitlines()[-1]
    assert line == f" └─     11 (   0%, {resident // 1024}KB): bin/a.out -v"
    [process] = machine.json("gpustat")["gpus"][0]["processes"]
    assert (process["cpu_percent"], process["cpu_memory_usage"]) == (0, resident)


def test_watching_redraws_and_restores_the_screen(machine):
    ours, theirs = pty.openpty()
    process = machine.start([machine.program, "gpustat", "-i", "0.1"], machine.env, stdout=theirs)
    os.close(theirs)
    seen = b""
    while seen.count(b"\033[J") < 2:
        seen += os.read(ours, 4096)
    process.send_signal(signal.SIGINT)
    while not seen.endswith(b"\033[?1049l"):
        seen += os.read(ours, 4096)
    os.close(ours)
    assert process.wait(PATIENCE) == 0
    assert seen.startswith(b"\033[?1049h\033[H")
    assert len(machine.calls("nvmlInit")) == 1


def test_a_hung_gpu_and_debug(machine):
    machine.show(h100(faults={"nvmlDeviceGetPowerUsage": "hang"}), h100())
    result = machine.run("gpustat", "--timeout", 2, "--debug", "-F", "--no-header")
    assert [line[:22] for line in result.stdout.splitlines()] == [
        "[0] ((Not answering)) ",
        "[1] NVIDIA H100 80GB H",
    ]
    assert "GPU 1: fan_percent is unsupported" in result.stderr


@pytest.mark.parametrize(
    ("flags", "code", "named"),
    [
        ("--bogus", 2, "--bogus"), ("-cx", 2, "-x"), ("--show", 2, "--show"), ("--id", 2, "--id"),
        ("-e both", 2, "both"), ("-P peak", 2, "peak"), ("-i soon", 2, "soon"),
        ("--gpuname-width -1", 2, "-1"), ("--color --no-color", 2, "--no-color"),
        ("--json=1", 2, "--json"), ("--json --watch", 1, "--json"), ("--id 7", 1, "7"),
        ("--print-completion ksh", 2, "ksh"),
    ],
)  # fmt: skip
def test_wrong_usage(machine, flags, code, named):
    result = machine.run("gpustat", *flags.split(), code=code)
    assert result.stdout == ""
    assert named in result.stderr


@pytest.mark.parametrize(
    ("shell", "before", "after"),
    [
        (["bash", "-c"], "", "complete -p gpustat"),
        (["zsh", "-fc"], "_arguments() { print -- $@ }", ""),
        (["tcsh", "-fc"], "", "complete gpustat"),
    ],
)
def test_each_shell_takes_its_completion_script(machine, shell, before, after):
    script = machine.run("gpustat", "--print-completion", shell[0]).stdout
    assert "--show-power" in subprocess.check_output(
        [*shell, f"{before}\n{script}{after}"], text=True
    )
    assert machine.calls() == []


def test_no_driver(machine):
    machine.show(faults={"nvmlInit": 9})
    assert "not loaded" in machine.run("gpustat", code=1).stderr
