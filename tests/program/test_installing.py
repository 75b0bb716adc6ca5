"""libwarptop and the Python package as users get them, away from the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from guest import LOOPBACK_ONLY
from harness import ROOT, h100, output_of, unshare, until, uses
from mpi import FLAGS

pytestmark = pytest.mark.unsanitized

EXAMPLES = ROOT / "examples/c"


@pytest.fixture
def prefix(machine):
    """It is moved after the install, so nothing in it may know where it was."""
    output_of("cmake", "--install", machine.build, "--prefix", machine.folder / "first")
    machine.show(h100(name="H100", util=42))
    return (machine.folder / "first").rename(machine.folder / "prefix")


def flags_from(prefix, *options):
    [package] = prefix.rglob("warptop.pc")
    flags = output_of("pkg-config", "--cflags", "--libs", *options, package)
    return [*shlex.split(flags), f"-Wl,-rpath,{package.parent.parent}"]


def test_only_the_headers_names_are_exported(build):
    declared = set(re.findall(r"\b(warptop_\w+)\(", (ROOT / "include/warptop.h").read_text()))
    for options in (["-D", build / "libwarptop.so"], ["-g", build / "libwarptop.a"]):
        rows = [line.split() for line in output_of("nm", "--defined-only", *options).splitlines()]
        assert {row[2] for row in rows if len(row) == 3} == declared

    imported = set(re.findall(r" U (\w+)", output_of("nm", "-Du", build / "libwarptop.so")))
    assert "posix_spawn" in imported
    assert not imported & {
        "fork",
        "exit",
        "_exit",
        "signal",
        "sigaction",
        "dlopen",
        "stderr",
        "puts",
    }
    assert not re.search("curses|tinfo|event", output_of("ldd", build / "libwarptop.so"))


def test_pkg_config_and_cmake_find_it(machine, prefix):
    out = machine.folder / "out"
    output_of("cmake", "-S", EXAMPLES, "-B", out, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", out)
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", EXAMPLES / "list_gpus.c", "-o"]
    output_of("cc", "-std=c99", *strict, out / "c99", *flags_from(prefix))
    for program in ("list_gpus", "c99"):
        assert output_of(out / program, env=machine.env) == "GPU 0, H100: 42% busy\n"

    # Linked statically, it has only PATH to go by.
    lost = subprocess.run([out / "list_gpus_static"], env=machine.env | {"PATH": ""}, stderr=-1)
    assert (lost.returncode, b"set WARPTOP_PROGRAM" in lost.stderr) == (1, True)
    env = machine.env | {"PATH": f"/nowhere:{prefix}/bin"}
    assert output_of(out / "list_gpus_static", env=env) == "GPU 0, H100: 42% busy\n"


def test_each_mpi_rank_reports_its_own_use(machine, prefix):
    program = machine.folder / "mpi_ranks"
    output_of("mpicc.mpich", EXAMPLES / "mpi_ranks.c", "-o", program, *flags_from(prefix))
    rank = f"echo $$ > rank$PMI_RANK; until [ -e go ]; do sleep .05; done; exec {program}"
    mpirun = ["mpirun.mpich", *FLAGS["mpich"], "-n", "2", "sh", "-c", rank]
    command = [*unshare("-n"), *LOOPBACK_ONLY, *mpirun]
    launcher = machine.start(command, machine.env, cwd=machine.folder, stdout=subprocess.PIPE)
    files = [machine.folder / f"rank{rank}" for rank in range(2)]
    until(lambda: all(file.exists() and file.read_text() for file in files))
    first, second = (int(file.read_text()) for file in files)

    machine.show(h100(processes=[uses(first, 4000, sm=70), uses(second, 500, sm=15)]))
    (machine.folder / "go").touch()
    assert launcher.communicate()[0].decode().splitlines()[-2:] == [
        "rank 0: mean SM 70%, peak 4000 MiB",
        "rank 1: mean SM 15%, peak 500 MiB",
    ]


def test_a_wheel_from_the_sdist_brings_everything(machine):
    dist, venv = machine.folder / "dist", machine.folder / "venv"
    building = os.environ | {"CMAKE_BUILD_PARALLEL_LEVEL": "2"}
    output_of(sys.executable, "-m", "build", "--no-isolation", "-o", dist, ROOT, env=building)
    [wheel] = dist.glob("warptop-*-py3-none-linux_*.whl")
    output_of(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    output_of(*pip, "install", "--no-index", wheel)
    shutil.rmtree(dist)

    machine.show(h100(util=42))
    options = {"env": machine.env | {"PATH": ""}, "cwd": "/"}
    code = "import warptop; print(warptop.snapshot().gpus[0].util_percent, warptop.__file__)"
    util, module = output_of(venv / "bin/python", "-c", code, **options).split()
    assert (util, module.startswith(str(venv))) == ("42", True)
    assert os.path.exists(os.path.join(os.path.dirname(module), "py.typed"))
    assert (venv / "bin/warptop").read_bytes().startswith(b"\x7fELF")
    assert "42%" in output_of(venv / "bin/warptop", "status", **options)
