"""What `make dist` leaves in dist/, each installed and run away from the checkout."""

import json
import platform
import re
import shutil
import sys
import zipfile

import cuda_jobs as cuda
import pytest
from harness import ROOT, h100, output_of, unshare, uses
from kit import Kit

pytestmark = pytest.mark.dist

DIST = ROOT / "dist"
TOOLCHAIN = ROOT / "build/toolchain"
TARGET = f"{platform.machine()}-conda-linux-gnu"
GLIBC = re.compile(r"lib(c|m|dl|pthread|rt)\.so\.\d|ld-linux.*")
LIBRARIES = ["jansson", "libevent", "ncurses", "zlib"]


def check_needs_only_old_glibc(path):
    headers = output_of("objdump", "-p", path)
    assert all(GLIBC.fullmatch(name) for name in re.findall(r"NEEDED\s+(\S+)", headers))
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)) <= 28
    assert not re.search("RPATH|RUNPATH", headers)


def check_has_notices(text):
    assert [name for name in LIBRARIES if f"==== {name}-" in text] == LIBRARIES


def check_traces_kernels(machine, program):
    keep = cuda.shell('cp "$CUDA_INJECTION64_PATH" tracer.so')
    job = cuda.Job(machine, cuda.kernel("gemm"), keep)
    command = [program, "run", "--kernels", "--summary", "summary.json", "--", *job.command]
    output_of(*command, env=machine.env, cwd=machine.folder)
    assert json.loads((machine.folder / "summary.json").read_text())["kernel_seconds"] == 0.001
    check_needs_only_old_glibc(machine.folder / "tracer.so")


@pytest.fixture
def copied(machine):
    machine.program = shutil.copy(DIST / "warptop", machine.folder)
    machine.show(h100(util=42, processes=[uses(machine.process(), 1234)]))
    return machine


def test_the_executable_runs_on_glibc_2_28(copied):
    check_needs_only_old_glibc(copied.program)
    check_has_notices(copied.run("licenses").stdout)
    check_traces_kernels(copied, copied.program)

    # The simulator must be as old, to be loaded there.
    prefix = ROOT / "build/portable/libraries"
    others = ("cuda", "cupti", "stub", "fast_time")
    files = [path for path in (ROOT / "sim").glob("*.c") if not path.name.startswith(others)]
    header = output_of(sys.executable, ROOT / "scripts/nvml_include.py").strip()
    flags = ["-w", "-shared", "-fPIC", "-D_GNU_SOURCE", "-DSIM_DRIVER=580", f"-I{header}"]
    old_driver = copied.folder / "libnvidia-ml.so.1"
    libraries = [f"-I{prefix}/include", prefix / "lib/libjansson.a", "-pthread"]
    output_of(TOOLCHAIN / f"bin/{TARGET}-gcc", *flags, *files, *libraries, "-o", old_driver)

    old = TOOLCHAIN / TARGET / "sysroot/lib64"
    loader = [old / "ld-2.28.so", "--library-path", old]
    snapshot = copied.status(prefix=loader, env={"WARPTOP_NVML": str(old_driver)})
    assert snapshot["gpus"][0]["util_percent"] == 42
    assert snapshot["processes"][0]["command"] == "python train.py"


@pytest.mark.parametrize("kind", ["tmux-256color", "screen", "xterm-kitty"])
def test_the_live_view_needs_no_terminal_descriptions(copied, live, kind):
    hide = "for d in /etc /lib /usr/lib /usr/share; do mount -t tmpfs - $d/terminfo; done 2>&-"
    program = [*unshare("-m"), "sh", "-c", f'{hide}; exec "$@"', "sh", copied.program]
    terminal = live(program=program, env={"TERM": kind})
    terminal.wait_for("42%", "train.py")
    terminal.press("q")
    assert terminal.exit_code() == 0


def test_the_wheel(copied):
    [wheel] = DIST.glob("warptop-*-py3-none-manylinux_2_28_*.whl")
    verdict = " ".join(output_of(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert int(re.search(r'platform tag: "manylinux_2_(\d+)_', verdict)[1]) <= 28
    with zipfile.ZipFile(wheel) as archive:
        [notices] = [name for name in archive.namelist() if name.endswith("NOTICES")]
        check_has_notices(archive.read(notices).decode())

    venv = copied.folder / "venv"
    output_of(sys.executable, "-m", "venv", "--without-pip", venv)
    output_of(
        sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-index", wheel
    )
    for path in (venv / "bin/warptop", *venv.glob("lib/*/*/warptop/*warptop*")):
        check_needs_only_old_glibc(path)
    options = {"env": copied.env | {"PATH": ""}, "cwd": "/"}
    code = "import warptop; print(warptop.snapshot().gpus[0].util_percent)"
    assert output_of(venv / "bin/python", "-c", code, **options) == "42\n"
    assert "42%" in output_of(venv / "bin/warptop", "status", **options)
    check_traces_kernels(copied, venv / "bin/warptop")


def test_the_deb(copied):
    [package] = DIST.glob("warptop_*.deb")
    assert output_of("dpkg-deb", "--field", package, "Depends") == "libc6 (>= 2.28)\n"
    root = copied.folder / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = [*unshare("-m"), "dpkg", f"--root={root}", f"--log={copied.folder}/log"]
    output_of(
        *dpkg,
        "--force-depends",
        "--install",
        package,
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
    )
    [library] = root.glob("usr/lib/*/libwarptop.so")
    check_needs_only_old_glibc(library)
    check_has_notices((root / "usr/share/doc/warptop/copyright").read_text())
    assert "42%" in output_of(root / "usr/bin/warptop", "status", env=copied.env)
    check_traces_kernels(copied, root / "usr/bin/warptop")

    example = copied.folder / "list_gpus"
    flags = [f"-I{root}/usr/include", library, f"-Wl,-rpath,{library.parent}"]
    output_of("cc", ROOT / "examples/c/list_gpus.c", *flags, "-o", example)
    assert "42% busy" in output_of(example, env=copied.env | {"PATH": f"{root}/usr/bin"})


def test_the_gpu_kit(machine):
    files = [path for path in (DIST / "gpu-kit").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 30 << 20
    programs = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert len(programs) == 5
    for path in programs:
        check_needs_only_old_glibc(path)
    check_has_notices((DIST / "gpu-kit/LICENSE").read_text())
    assert {outcome for outcome, _ in Kit(machine, DIST / "gpu-kit").check().values()} == {"passed"}
