"""Stacks of machine code, and what reading them must not do to a job."""

import os
import select
import signal
import socket
import sys
from pathlib import Path

import pytest
from harness import ROOT, output_of, unshare, until
from mpi import FLAGS
from stack_reading import (
    PIPES,
    SOURCES,
    Frame,
    Reader,
    at,
    compiled,
    names,
    own,
    start_job,
    status_of,
    yama,
)

pytestmark = pytest.mark.usefixtures("may_trace")
C_STACK = [at("job.c", "await_line"), at("job.c", "load_batch"), at("job.c", "main")]
AS_LIBRARY = ["-g", "-shared", "-fPIC"]


@pytest.fixture
def may_trace():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if os.geteuid() and scope.exists() and int(scope.read_text()):
        pytest.skip("Yama lets only root read a process that is no descendant")


def waiting_in_library(machine, library):
    """A Python program, whose line 5 calls load_batch."""
    script = machine.folder / "train.py"
    script.write_text(
        f"import ctypes, os\nlibrary = ctypes.CDLL('{library}')\ndef step():\n"
        "    print(os.getpid(), flush=True)\n    library.load_batch()\nstep()\n"
    )
    python = [Frame("step", str(script), 5, False), Frame("<module>", str(script), 6, False)]
    return start_job(machine, sys.executable, script)[1], python


def test_the_declarations_are_those_of_libdw():
    output_of("cc", "-fsyntax-only", "-I", ROOT / "src", SOURCES / "libdw_abi.c")


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-flto"], ["-gdwarf-4"]])
def test_c_has_lines_and_inlined_calls(machine, flags):
    _, pid = start_job(machine, compiled(machine, "job.c", "-g", *flags))
    frames = Reader(machine, pid, "native").main_in("load_batch")
    assert own(frames) == C_STACK


@pytest.mark.parametrize(
    ("source", "with_lines", "without"),
    [
        ("job.c", C_STACK, ["load_batch", "main"]),
        (
            "job.cpp",
            [at("job.cpp", "exchange", "solver::Grid::exchange"), at("job.cpp", "main")],
            ["solver::Grid::exchange", "main"],
        ),
        (
            "job.f90",
            [at("job.f90", "exchange", "halo::exchange"), at("job.f90", "solver")],
            ["halo::exchange", "MAIN", "main"],
        ),
    ],
)
@pytest.mark.parametrize("flag", ["-g", "-g0", "-s"])
def test_each_language_is_named_as_far_as_it_can_be(machine, source, with_lines, without, flag):
    fortran = ["-J", machine.folder, "-fno-inline"] if source == "job.f90" else []
    program = compiled(machine, source, flag, *fortran)
    _, pid = start_job(machine, program)
    until(lambda: status_of(pid, "State") == "S")
    frames = Reader(machine, pid, "native").main_in("__libc_start_main")

    assert (frames[-1].file, frames[-1].is_library) == (str(program), True)
    if flag == "-g":
        assert own(frames)[: len(with_lines)] == with_lines
    elif flag == "-g0":
        assert own(frames) == [Frame(name, str(program), 0, False) for name in without]
    else:
        unstripped = compiled(machine, source, "-g", *fortran, output="unstripped")
        found = output_of("addr2line", "-e", unstripped, own(frames)[1].function)
        assert found.split()[0].endswith(f"{source}:{with_lines[-1].line}")


@pytest.mark.unsanitized
@pytest.mark.parametrize("flavour", FLAGS)
def test_mpi_ranks_show_who_waits_for_whom(machine, flavour):
    program = compiled(machine, "job.c", "-g", "-DWITH_MPI", compiler=f"mpicc.{flavour}")
    isolated = [*unshare("-n"), "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    command = [*isolated, f"mpirun.{flavour}", *FLAGS[flavour], "-n", "2", program]
    launcher = machine.start(command, {"PATH": os.environ["PATH"] + ":/usr/sbin"}, **PIPES)
    machine.leftovers.callback(launcher.wait)
    machine.leftovers.callback(launcher.terminate)
    readers = [Reader(machine, int(launcher.stdout.readline()), "native") for _ in range(2)]

    def library_calls():
        stacks = [reader.main_in("reduce") for reader in readers]
        return {frames[frames.index(own(frames)[0]) - 1].function: frames for frames in stacks}

    calls = until(lambda: (calls := library_calls()).keys() == {"MPI_Allreduce", "pause"} and calls)
    assert own(calls["MPI_Allreduce"])[0] == at("job.c", "reduce")
    assert names(own(calls["pause"])) == ["rest", "reduce", "main"]


def test_python_frames_follow_the_calls_that_python_makes(machine):
    pid, python = waiting_in_library(machine, compiled(machine, "job.c", *AS_LIBRARY))
    frames = Reader(machine, pid, "native").main_in("load_batch")
    assert own(frames) == C_STACK[:2] + python
    assert "ffi_call" in names(frames)
    assert not [name for name in names(frames) if name.startswith(("_Py", "Py_", "__libc"))]


def test_an_object_in_a_conda_environment_is_a_library(machine):
    library = compiled(machine, "job.c", *AS_LIBRARY, output="env/lib/libjob.so")
    (machine.folder / "env/conda-meta").mkdir()
    pid, python = waiting_in_library(machine, library)
    assert own(Reader(machine, pid, "native").main_in("load_batch")) == python


def test_without_libdw_python_is_still_read(machine):
    (machine.folder / "libdw.so.1").touch()
    broken = {"LD_LIBRARY_PATH": str(machine.folder)}
    _, pid = start_job(machine, compiled(machine))
    failure = Reader(machine, pid, "native", env=broken).read()
    assert "libdw.so.1" in failure["problem"]
    assert "libdw1" in failure["cure"]

    pid, python = waiting_in_library(machine, compiled(machine, "job.c", *AS_LIBRARY, output="so"))
    reader = Reader(machine, pid, "native", env=broken)
    reader.until(lambda result: [thread["frames"] for thread in result["threads"]] == [python])


def test_debuginfod_is_not_asked(machine):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"}
        _, pid = start_job(machine, compiled(machine, "job.c", "-s"))
        Reader(machine, pid, "native", env=url).main_in("__libc_start_main")
        assert select.select([server], [], [], 0)[0] == []


def test_objects_are_found_in_a_container(machine):
    hidden = machine.folder / "hidden"
    hidden.mkdir()
    library = compiled(machine, "job.c", *AS_LIBRARY, output="libjob.so")
    output_of("cc", "-o", machine.folder / "job", f"-L{machine.folder}", "-ljob")
    setup = f"mount -t tmpfs none {hidden} && cp {library} {hidden} && exec {machine.folder}/job"
    env = machine.env | {"LD_LIBRARY_PATH": str(hidden)}
    _, pid = start_job(machine, *unshare("-m"), "sh", "-c", setup, env=env)
    assert own(Reader(machine, pid, "native").main_in("load_batch")) == C_STACK


def test_a_job_outlives_its_files(machine):
    libc = machine.folder / "libc.so.6"
    libc.write_bytes(Path(output_of("cc", "-print-file-name=libc.so.6").strip()).read_bytes())
    program = compiled(machine, "job.c", "-g")
    _, pid = start_job(machine, program, env={"LD_LIBRARY_PATH": str(machine.folder)})
    for file in libc, program:
        file.unlink()
        file.write_text("a newer one")
    frames = Reader(machine, pid, "native").main_in("load_batch")
    assert own(frames) == C_STACK
    assert frames[0].file == str(libc)


def test_a_deep_stack_loses_its_middle_and_a_large_frame_hides_nothing(machine):
    program = compiled(machine)
    deep = Reader(machine, start_job(machine, program, "descend")[1], "native").main_in(
        "load_batch"
    )
    assert len(deep) == 128
    assert names(own(deep)) == ["load_batch", *["descend"] * (len(own(deep)) - 2), "main"]
    large = Reader(machine, start_job(machine, program, "large")[1], "native").main_in("load_batch")
    assert names(own(large)) == ["load_batch", "use_large_array", "main"]


def test_of_other_threads_only_running_ones_are_read(machine):
    _, pid = start_job(machine, compiled(machine), "threads")
    Reader(machine, pid, "native").until(
        lambda result: (
            [(thread["id"] == pid, names(own(thread["frames"]))) for thread in result["threads"]]
            == [(True, ["load_batch", "main"]), (False, ["spin"])]
        )
    )


def test_a_program_that_is_executed_later_is_followed(machine):
    script = f"echo $$; read line; exec {compiled(machine, 'job.c', '-g')}"
    job, pid = start_job(machine, "/bin/sh", "-c", script)
    reader = Reader(machine, pid, "native")
    reader.main_in("__libc_start_main")
    job.stdin.write("\n")
    assert own(reader.main_in("load_batch")) == C_STACK
    job.stdin.write("\n")
    assert job.wait() == 7
    assert reader.read()["problem"] == "it has ended"


def test_no_signal_is_lost(machine):
    job, pid = start_job(machine, compiled(machine), "signals")
    Reader(machine, pid, "native", "forever").read()
    assert job.communicate("\n\n")[0] == "0\n"
    assert job.returncode == 7


def test_a_stopped_job_stays_stopped(machine):
    job, pid = start_job(machine, compiled(machine))
    reader = Reader(machine, pid, "native")
    reader.main_in("load_batch")
    job.send_signal(signal.SIGSTOP)
    job.stdin.write("\n")  # which would end it
    for _ in range(20):
        until(lambda: status_of(pid, "State") == "T")
        reader.main_in("load_batch")
    until(lambda: status_of(pid, "State") == "T")
    job.send_signal(signal.SIGCONT)
    assert job.wait() == 7


def test_a_job_goes_on_when_its_reader_is_killed_in_the_middle(machine):
    _, pid = start_job(machine, compiled(machine))

    def is_frozen_while_tracing(reader):
        reader.send_signal(signal.SIGSTOP)
        os.waitpid(reader.pid, os.WUNTRACED)
        return status_of(pid, "TracerPid") != "0" or reader.send_signal(signal.SIGCONT)

    for _ in range(30):
        reader = Reader(machine, pid, "native", "forever")
        reader.read()
        until(lambda process=reader.process: is_frozen_while_tracing(process))
        reader.process.kill()
        reader.process.wait()
        until(lambda: (status_of(pid, "State"), status_of(pid, "TracerPid")) == ("S", "0"))


@pytest.mark.parametrize("is_noticed", [True, False])
def test_a_thread_that_cannot_stop_is_left_out_and_released(machine, is_noticed):
    job, pid = start_job(machine, compiled(machine), "vfork")
    until(lambda: status_of(pid, "State") == "D")
    env = {}
    if not is_noticed:  # a /proc that shows its state of a moment earlier
        real, stale = Path(f"/proc/{pid}"), machine.folder / f"proc/{pid}"
        (stale / f"task/{pid}").mkdir(parents=True)
        (stale / f"task/{pid}/stat").write_text((real / "stat").read_text().replace(") D", ") R"))
        for name in "stat", "maps", "exe", "root", "../self":
            (stale / name).symlink_to(real / name)
        env["WARPTOP_PROC_ROOT"] = str(stale.parent)

    assert Reader(machine, pid, "native", env=env).read() == {"threads": []}
    until(lambda: status_of(pid, "TracerPid") == "0")
    job.communicate("\n\n")
    assert job.returncode == 7


def test_a_debugger_is_left_to_its_work(machine):
    _, pid = start_job(machine, compiled(machine))
    seize = f"import ctypes\nprint(ctypes.CDLL(None).ptrace(0x4206, {pid}, None, None))"
    debugger, result = machine.python(seize)
    machine.leftovers.callback(debugger.kill)
    assert result == 0
    assert "debugger" in Reader(machine, pid, "native").read()["problem"]


def test_a_process_without_python_is_read_once_it_has_some(machine):
    script = f"echo $$; read line; exec {sys.executable} -c 'input()'"
    job, pid = start_job(machine, "/bin/sh", "-c", script)
    reader = Reader(machine, pid, "python")
    failure = reader.read()
    assert failure["problem"] == "it runs no Python"
    assert "--native" in failure["cure"]
    job.stdin.write("\n")
    reader.until(lambda result: [t for t in result.get("threads", []) if t["frames"][0].line == 1])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can choose users and capabilities")
@pytest.mark.parametrize("kind", ["python", "native"])
@pytest.mark.parametrize(
    ("job_does", "scope", "in_container", "problem", "cure"),
    [
        ("os.setuid(1234)", None, False, "it belongs to another user", "with sudo"),
        ("os.setuid(1234)", None, True, "it belongs to another user", "--cap-add SYS_PTRACE"),
        ("", None, True, "this container may not read it", "--cap-add SYS_PTRACE"),
        ("", 1, False, "Yama scope 1", "under 'warptop run', or use sudo, or run 'sudo sysctl"),
        ("", 2, False, "Yama scope 2", "with sudo"),
        ("", 3, False, "Yama scope 3", "reboot"),
    ],
)
def test_a_refusal_is_explained(machine, kind, job_does, scope, in_container, problem, cure):
    job, _ = machine.python(f"{job_does}\nprint(0)")
    weak = ["--bounding-set", "-sys_ptrace"] if in_container else ["--securebits", "+noroot"]
    env = yama(machine, scope) if scope else {}
    failure = Reader(machine, job.pid, kind, prefix=["setpriv", *weak], env=env).read()
    assert problem in failure["problem"]
    assert cure in failure["cure"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can choose users and capabilities")
def test_a_process_that_changed_its_user_is_explained(machine):
    job, _ = machine.python("os.setuid(1234)\nprint(0)")
    may_find_files = ["--inh-caps", "+dac_read_search", "--ambient-caps", "+dac_read_search"]
    same_user = ["setpriv", "--reuid", "1234", *may_find_files]
    failure = Reader(machine, job.pid, "python", prefix=same_user).read()
    assert "not dumpable" in failure["problem"]
