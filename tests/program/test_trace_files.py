"""The folder through which traces pass: who may read it, and what may be found in it."""

import json
import os
import stat
from types import SimpleNamespace

import cuda_jobs as cuda
import pytest
import trace_files
from harness import children_of, h100, unshare, until, uses
from tracing import after_mounting, without_toolkit


@pytest.fixture
def planted(machine):
    """Where the trace of a live process would be."""
    process = machine.process()
    folder = machine.folder / "warptop-kernels-abcdef"
    folder.mkdir(mode=0o700)
    return folder / f"{process.pid}-1a", process.pid


def test_a_file_in_the_format_is_read(machine, planted):
    path, pid = planted
    path.write_bytes(trace_files.contents(pid=pid))
    shown = machine.json("kernels")
    assert {kernel["name"] for kernel in shown["kernels"]} == {
        "gemm",
        "<script>",
        "(other kernels)",
    }
    assert (shown["kernel_seconds"], shown["communication_seconds"]) == (0.006, 0.002)


DAMAGE = {
    "empty": lambda path, good: path.touch(),
    "cut": lambda path, good: path.write_bytes(good[:-1]),
    "longer": lambda path, good: path.write_bytes(good + b"x"),
    "noise": lambda path, good: path.write_bytes(good[:8] + b"\xff" * len(good)),
    "another version": lambda path, good: path.write_bytes(b"warptop2" + good[8:]),
    "busier than traced": lambda path, good: path.write_bytes(trace_files.contents(busy=11)),
    "huge": lambda path, good: (path.write_bytes(good), os.truncate(path, 1 << 40)),
    "pipe": lambda path, good: os.mkfifo(path),
    "link": lambda path, good: path.symlink_to("/dev/zero"),
    "folder": lambda path, good: path.mkdir(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_named_and_gives_no_figures(machine, planted, damage):
    path, pid = planted
    DAMAGE[damage](path, trace_files.contents(pid=pid))
    shown = machine.json("kernels")
    assert shown["kernels"] is None
    assert shown["kernel_seconds"] is None
    [fault] = shown["kernel_trace"]["faults"]
    assert fault["pid"] == pid
    assert "cannot be read" in fault["message"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_one_user_cannot_speak_for_the_process_of_another(machine, planted):
    path, pid = planted
    path.write_bytes(trace_files.contents(pid=pid))
    os.chown(path, 12345, 12345)
    assert machine.json("kernels")["kernel_trace"] is None


def start(machine, *prefix):
    job = cuda.Job(machine, cuda.training_step(), cuda.wait(), past=1)
    run = job.start(machine.program, "run", "--kernels", "--", *prefix)
    until(lambda: machine.json("kernels")["kernels"])
    return job, run


def test_only_its_user_can_read_a_trace(machine):
    job, run = start(machine, "sh", "-c", 'umask 0; exec "$@"', "sh")
    [folder] = machine.folder.glob("warptop-kernels-*")
    for path in [folder, *folder.glob("[!.]*")]:
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path
    job.tell()
    assert run.wait() == 0
    assert not folder.exists()


def test_filters_find_a_process_that_the_driver_does_not_list(machine):
    job, run = start(machine)
    other = machine.process()

    def is_shown(*options):
        return machine.json("kernels", *options)["kernels"] is not None

    assert is_shown("-p", job.pid)
    assert is_shown("-p", run.pid)
    assert is_shown("-u", os.geteuid())
    assert not is_shown("-p", other.pid)
    assert not is_shown("-u", os.geteuid() + 1)


def test_a_process_in_another_pid_namespace_gets_our_pid(machine):
    job, run = start(machine, *unshare("-pf", "--mount-proc"))
    assert job.pid == 1
    [line] = machine.json("kernels")["kernel_trace"]["processes"]
    assert line["pid"] is None

    [pid] = [pid for child in children_of(run.pid) for pid in children_of(child)]
    machine.show(h100(processes=[uses(SimpleNamespace(pid=pid))]))
    [line] = machine.json("kernels", "-p", pid)["kernel_trace"]["processes"]
    assert line["pid"] == pid


def tracing_check(machine, code=None, **options):
    checks = json.loads(machine.run("doctor", "--json", code=code, **options).stdout)["checks"]
    assert not list(machine.folder.glob("warptop-kernels-*"))
    [check] = [check for check in checks if check["name"] == "kernels"]
    assert check["verdict"] == "ok"  # tracing is optional, so it never fails the machine
    return check["message"]


def test_doctor_says_whether_tracing_can_work(machine):
    cupti = {"WARPTOP_CUPTI": str(cuda.simulated_cupti(machine))}
    assert "can trace, with" in tracing_check(machine, env=cupti)
    assert "CUPTI was not found" in tracing_check(machine, prefix=without_toolkit())
    assert "cannot be loaded" in tracing_check(machine, env={"WARPTOP_CUPTI": "/nowhere.so"})
    assert "/x.so already" in tracing_check(machine, env={"CUDA_INJECTION64_PATH": "/x.so"})
    assert "no place" in tracing_check(machine, env={"WARPTOP_TRACE_ROOT": "/nowhere"})
    machine.show(h100(), cupti_version=140000)
    assert "version 140000" in tracing_check(machine, env=cupti)


def test_a_folder_from_which_nothing_may_run_is_passed_over(machine):
    job = cuda.Job(machine, cuda.kernel("gemm"), cuda.shell("echo $CUDA_INJECTION64_PATH"), past=1)
    prefix = after_mounting("mount -t tmpfs -o noexec none /dev/shm")
    options = {"prefix": prefix, "env": {"WARPTOP_TRACE_ROOT": ""}}
    result = machine.run("run", "--kernels", "--", *job.command, **options)
    assert result.stdout.startswith("/tmp/warptop-kernels-")
    assert "gemm" in result.stderr
