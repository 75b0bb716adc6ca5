"""Which requests the link hands to the real nvidia-smi, for which a script stands in here."""

import re
import shutil
import subprocess

import pytest
from harness import PATIENCE, is_running, until

READING = [
    "topo -m", "topo -p2p r", "nvlink -s", "nvlink -gt d -i 0", "nvlink --status -i0", "mig -lgip",
    "mig -lci -gi 3 -i 0", "mig -h", "c2c -s", "vgpu -q", "conf-compute -f", "drain -p 0:1:0.0 -q",
    "--query-accounted-apps=pid --format=csv", "--format csv --query-retired-pages gpu_uuid", "-B",
    "-i 0 -q -d SUPPORTED_CLOCKS", "-q -d memory,page_retirement", "-q -u", "-q -x --dtd",
    "dmon --gpm-metrics 2 -c 1", "pmon --format csv", "-q -d VOLTAGE -l 1",
    "--help-query-supported-clocks",
]  # fmt: skip
NEWER = {  # which a newer driver may know, and the code without one
    "-q -d FUTURE": 2,
    "--query-gpu=index,future.field --format=csv": 2,
    "--query-gpu=index,inforom.img --format=csv": 0,
}
CHANGING = {
    "-pm 1": "-pm", "-i 0 --power-limit=300": "--power-limit", "-r": "-r", "-pl300": "-pl",
    "-i0 -lgc900,1500": "-lgc", "-B -pm 1": "-pm", "-q -d VOLTAGE -e 0": "-e", "-B -f -r": "-r",
    "--query-accounted-apps=pid -caa": "-caa", "--query-gpu=future --format=csv -r": "-r",
    "mig -cgi 19 -C": "mig -cgi", "mig -lgi -dgi": "mig -dgi", "nvlink -re": "nvlink -re",
    "nvlink -s -sc 0bz": "nvlink -sc", "drain -p 0:1:0.0 -m 1": "drain -m", "daemon": "daemon",
    "daemon -t": "daemon -t", "vgpu -q set-scheduler-state": "vgpu set-scheduler-state",
    "conf-compute -srs 1": "conf-compute -srs", "boost-slider --vboost 1": "boost-slider --vboost",
    "gpm -s ENABLED": "gpm -s", "-B --future-flag": "--future-flag", "-B mig": "mig",
}  # fmt: skip
ECHO = 'echo "out $*"; echo "err $#" >&2; exit 7'


class Path:
    """Folders of the PATH that each hold an nvidia-smi, with the link in the first."""

    def __init__(self, machine):
        self.machine, self.folders = machine, []
        self.add().symlink_to(machine.program)

    def add(self, script=None):
        self.folders.append(self.machine.folder / f"bin {len(self.folders)}")
        self.folders[-1].mkdir()
        program = self.folders[-1] / "nvidia-smi"
        if script:
            program.write_text(f"#!/bin/sh\n{script}\n")
            program.chmod(0o755)
        return program

    def env(self):
        return self.machine.env | {"PATH": ":".join([*map(str, self.folders), "/usr/bin", "/bin"])}

    def run(self, *words):
        done = subprocess.run(
            ["nvidia-smi", *words], env=self.env(), capture_output=True, text=True, timeout=PATIENCE
        )
        return done.returncode, done.stdout, done.stderr


@pytest.fixture
def path(machine):
    if shutil.which("nvidia-smi", path="/usr/bin:/bin"):
        pytest.skip("this machine has a real nvidia-smi")
    return Path(machine)


def test_a_request_that_only_reads_gets_the_real_answer(path):
    path.add(ECHO)
    for command in [*READING, *NEWER]:
        words = command.split()
        assert path.run(*words) == (7, f"out {command}\n", f"err {len(words)}\n")
    assert path.run("topo", "-m", "a b; $c", "") == (7, "out topo -m a b; $c \n", "err 4\n")
    assert path.machine.calls() == []


def test_without_a_real_one_it_is_refused_by_name(path):
    for command in READING:
        code, output, errors = path.run(*command.split())
        assert (code, output) == (3, ""), command
        assert errors.split("'")[1].lower() in command.lower()
        assert "is not supported, and the PATH has no other" in errors
    assert {command: path.run(*command.split())[0] for command in NEWER} == NEWER


def test_a_request_that_may_change_a_gpu_is_never_passed_on(path):
    path.add(ECHO)
    for command, culprit in CHANGING.items():
        code, output, errors = path.run(*command.split())
        assert (code, output, errors.split("'")[1]) == (3, "", culprit)
        assert "changes a GPU" in errors
    assert path.run("--future-flag")[0] == 255
    assert path.machine.calls() == []


@pytest.mark.parametrize(
    "command",
    ["-L", "-q -x", "-q -d ECC", "--query-gpu=inforom.img,health --format=csv",
     "--demo --query-gpu=inforom.img --format=csv", "topo -m --demo"],
)  # fmt: skip
def test_what_is_ours_stays_ours(path, command):
    path.add(ECHO)
    assert path.run(*command.split())[0] == (3 if "topo" in command else 0)


def test_an_exporter_may_ask_for_every_field_in_the_help(path):
    path.add("exit 2")  # as for a field of another driver's
    fields = re.findall(r'(?m)^"([^"]*)"', path.run("--help-query-gpu")[1])
    code, output, _ = path.run(f"--query-gpu={','.join(fields)}", "--format=csv,noheader")
    assert (code, len(output.split(", "))) == (0, len(fields))


def test_one_sample_is_no_loop(path):
    path.add("exec sleep 600")
    assert path.run("dmon", "-c1", "--gpm-metrics", "2", "--timeout", "0.2")[0] == 255


@pytest.mark.parametrize("has_real_one", [True, False])
def test_warptop_is_never_taken_for_the_real_one(path, has_real_one):
    program = path.machine.program
    path.add().symlink_to(program)
    shutil.copy(program, path.add())
    path.add(f'exec "{program}" smi "$@"')
    path.add('exec nvidia-smi "$@"')
    path.add().mkdir()
    path.add().write_text("not executable")
    path.folders += path.folders
    path.add(ECHO if has_real_one else None)
    assert path.run("topo", "-m")[:2] == ((7, "out topo -m\n") if has_real_one else (3, ""))


@pytest.mark.parametrize("command", ["nvlink -s --timeout 0.5", "--timeout=0.5 nvlink -s"])
def test_a_real_one_that_hangs_does_not_hang_the_caller(path, command):
    """Its child, which leaves the group, stands for a process that no signal can end."""
    path.add('echo "$$ $*"; setsid sleep 600 & echo $!; sleep 600')
    code, output, errors = path.run(*command.split())
    (pid, *words), (stuck,) = (line.split() for line in output.splitlines())
    subprocess.run(["kill", stuck], check=True)
    assert (code, words) == (255, ["nvlink", "-s"])
    assert "is not answering after 0.5 s" in errors
    until(lambda: not is_running(pid))


def test_a_loop_takes_the_links_place(path):
    path.add("echo $$; exec cat")
    command = [path.folders[0] / "nvidia-smi", "-q", "-d", "VOLTAGE", "-l", "--timeout=0.01"]
    loop = path.machine.start(command, path.env(), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert int(loop.stdout.readline()) == loop.pid


def test_long_output_and_a_crash(path):
    path.add("seq 300000; kill -SEGV $$")
    code, output, _ = path.run("topo", "-m")
    assert (code, len(output.split())) == (128 + 11, 300000)
