"""warptop.track, and its manners in someone else's process."""

import asyncio
import ctypes
import fcntl
import math
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pytest
from fake_proc import FakeProc
from guest import environment, forked, samplers
from harness import GIB, MIB, ROOT, h100, is_running, until, uses

import warptop

pytestmark = pytest.mark.unsanitized


def settle(usage, count=3):
    """Waits for samples that were begun after now."""
    goal = usage.summary().samples + count
    until(lambda: usage.summary().samples >= goal)


def load(machine, memory_mib, sm, *others, **readings):
    machine.show(h100(util=95, processes=[uses(os.getpid(), memory_mib, sm), *others], **readings))


def all_unknown(figures):
    return len(figures) == 4 and all(map(math.isnan, figures.values()))


@forked
def test_only_its_own_tree_counts(machine):
    load(machine, 1024, 30, uses(machine.process(), 1024, 10), uses(os.getppid(), 9000, 55))
    with warptop.track(interval=0.05) as usage:
        settle(usage)
        assert usage.metrics() == {
            "gpu/sm_percent": pytest.approx(40),
            "gpu/memory_bytes": 2 * GIB,
            "gpu/memory_peak_bytes": 2 * GIB,
            "gpu/device_util_percent": pytest.approx(95),
        }
    summary = usage.summary()
    assert (summary.gpu_memory_peak_bytes, summary.sm_percent_mean) == (2 * GIB, 40)
    assert (summary.energy_shared, summary.used_gpu, len(summary.processes)) == (True, True, 2)
    assert usage.summary() == summary


@forked
def test_each_tracker_has_its_own_window_and_all_share_a_sampler(machine):
    other = machine.process()
    load(machine, 8000, 30, uses(other, 100))
    with warptop.track(interval=0.05) as a, warptop.track() as b, warptop.track(pid=other.pid) as c:
        settle(a)
        load(machine, 1000, 30, uses(other, 100))
        settle(a)
        peaks = [usage.metrics()["gpu/memory_peak_bytes"] / MIB for usage in (a, a, b, b, c)]
        assert peaks == [8100, 1100, 8100, 1100, 100]
    with warptop.track():
        assert len(samplers(os.getpid())) == len(machine.calls("nvmlInit")) == 1


@forked
def test_phases(machine):
    load(machine, 1000, 20)
    with warptop.track(interval=0.05) as usage:
        for name, memory, sm in [("load", 1000, 20), ("train", 6000, 90), ("load", 2000, 20)]:
            load(machine, memory, sm)
            settle(usage)
            with usage.phase("all"), usage.phase(name):
                settle(usage, 6)
            settle(usage)
    phases = usage.summary().phases
    figures = {
        name: (p.gpu_memory_peak_bytes / MIB, p.sm_percent_mean) for name, p in phases.items()
    }
    assert list(figures) == ["all", "load", "train"]
    assert (figures["load"], figures["train"]) == ((2000, 20), (6000, 90))
    assert phases["train"].seconds < phases["all"].seconds < usage.summary().seconds
    assert usage.summary().to_dict()["phases"]["train"] == phases["train"].to_dict()


@forked
def test_too_many_phases_do_not_end_training(machine):
    def name_each_step():
        for step in range(1001):
            with usage.phase(f"step {step}"):
                pass

    with warptop.track() as usage, pytest.warns(warptop.MonitoringWarning, match="1000 names"):
        name_each_step()
    assert len(usage.summary().phases) == 1000


@forked
def test_the_decorator_tracks_each_call(machine):
    @warptop.track(interval=0.05, record="calls.gz")
    def train(memory):
        """Its own words."""
        load(machine, memory, 50)
        settle(train.usage)
        machine.show(h100())
        settle(train.usage)
        return memory

    assert [(train(m), train.usage.summary().gpu_memory_peak_bytes / MIB) for m in (900, 300)] == [
        (900, 900),
        (300, 300),
    ]
    assert (train.__name__, train.__doc__) == ("train", "Its own words.")
    assert warptop.load("calls.gz").summary().gpu_memory_peak_bytes == 900 * MIB

    @warptop.track
    async def later():
        settle(later.usage, 1)
        raise KeyError

    @warptop.track
    def batches():
        settle(batches.usage, 1)
        yield 1

    assert list(batches()) == [1]
    with pytest.raises(KeyError):
        asyncio.run(later())
    assert later.usage.summary().used_gpu is False


@forked
def test_wrong_arguments_lose_nothing(machine):
    Path("old.gz").write_text("precious")
    with pytest.raises(FileExistsError):
        warptop.track(record="old.gz").start()
    with pytest.raises(ValueError, match="no process 99999999"):
        warptop.track(pid=99999999, record="old.gz", overwrite=True).start()
    with pytest.raises(ValueError, match="interval"):
        warptop.track(interval=1e-9, record="old.gz", overwrite=True)
    assert Path("old.gz").read_text() == "precious"
    with pytest.raises(TypeError, match="pid="):
        warptop.track(1234)
    with pytest.raises(RuntimeError, match="has not started"):
        warptop.track().metrics()


@forked
def test_a_file_that_goes_bad_between_calls_stops_only_the_recording(machine):
    @warptop.track(interval=0.05, record="scratch/calls.gz")
    def train():
        settle(train.usage)

    load(machine, 1000, 50)
    os.mkdir("scratch")
    train()
    os.rename("scratch", "gone")
    with pytest.warns(warptop.MonitoringWarning, match="recording has stopped.*No such file"):
        train()
    assert train.usage.summary().gpu_memory_peak_bytes == 1000 * MIB


@forked
def test_a_recording_goes_on_though_its_tracker_is_not_kept(machine):
    load(machine, 1000, 50)
    warptop.track(interval=0.05, record="run.gz").start()
    load(machine, 2000, 50)
    with warptop.track() as clock:
        settle(clock)
    assert machine.json("report", "run.gz")["gpu_memory_peak_bytes"] == 2000 * MIB


@forked
def test_an_asynchronous_generator_is_tracked_while_it_runs(machine):
    @warptop.track(interval=0.05)
    async def tokens():
        try:
            load(machine, (yield "ready"), 50)
            settle(tokens.usage)
            yield "token"
        finally:
            seen.append("closed")

    async def consume():
        stream = tokens()
        seen.extend([await stream.asend(None), await stream.asend(700)])
        await stream.aclose()

    seen = []
    asyncio.run(consume())
    assert seen == ["ready", "token", "closed"]
    assert tokens.usage.summary().gpu_memory_peak_bytes == 700 * MIB
    assert tokens.usage.summary() == tokens.usage.summary()


@forked
def test_sampling_goes_on_while_the_gil_is_held(machine):
    load(machine, 1000, 50)
    with warptop.track(interval=0.05, record="run.gz") as usage:
        wait_for_ten = b"until [ $(zcat run.gz 2>&- | grep -c uptime) -ge 10 ]; do sleep .1; done"
        assert ctypes.PyDLL(None).system(wait_for_ten) == 0
        assert usage.summary().samples >= 10


@forked
def test_forked_workers_and_children_that_exit(machine):
    def work(inherited):
        with pytest.warns(warptop.MonitoringWarning, match="forked"):
            assert all_unknown(inherited.metrics())
        inherited.stop()
        with warptop.track(interval=0.05) as own:
            load(machine, 300, 10, uses(os.getppid(), 1000, 50))
            settle(own, 6)
        assert own.summary().gpu_memory_peak_bytes == 300 * MIB
        assert len(warptop.snapshot().processes) == 2
        until(Path("seen").exists)

    load(machine, 1000, 50)
    warptop.snapshot()
    with warptop.track(interval=0.05, record="run.gz") as usage:
        own_samplers = samplers(os.getpid())
        worker = multiprocessing.get_context("fork").Process(target=work, args=[usage])
        worker.start()
        until(lambda: usage.metrics()["gpu/memory_bytes"] == 1300 * MIB)
        Path("seen").touch()
        worker.join()
        assert worker.exitcode == 0
        load(machine, 1000, 50)
        until(lambda: usage.metrics()["gpu/memory_bytes"] == 1000 * MIB)
    assert samplers(os.getpid()) == own_samplers
    assert warptop.snapshot().host.state == "ok"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert warptop.load("run.gz").summary().samples == usage.summary().samples


def test_a_laptop_gets_one_warning_and_nothing_else(machine):
    code = """
import time, warnings, warptop
warnings.simplefilter("always")
for _ in range(3):
    with warptop.track() as usage, usage.phase("train"):
        time.sleep(0.3)
        print(set(map(str, usage.metrics().values())), usage.summary().gpu_memory_peak_bytes)
print(usage.summary().used_gpu)"""
    env = environment(machine) | {"LD_LIBRARY_PATH": machine.libraries("stub")}
    result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert result.stdout == "{'nan'} None\n" * 3 + "None\n"
    [warning] = [line for line in result.stderr.splitlines() if not line.startswith(" ")]
    assert "warptop: GPU use is not measured: only the CUDA toolkit's stub" in warning


@pytest.mark.parametrize("fault", ["hang", "crash"])
@forked
def test_a_failing_driver_gives_unknowns_until_it_recovers(machine, fault):
    def lose_the_driver():
        load(machine, 1000, 50, faults={"*": fault})
        until(lambda: all_unknown(usage.metrics()))
        with warptop.track() as meanwhile:
            assert all_unknown(meanwhile.metrics())
        assert meanwhile.summary().gpu_memory_peak_bytes is None

    load(machine, 1000, 50)
    with warptop.track(interval=0.05) as usage:
        settle(usage)
        with pytest.warns(warptop.MonitoringWarning, match="not measured"):
            lose_the_driver()
        load(machine, 2000, 50)
        until(lambda: usage.metrics()["gpu/memory_bytes"] == 2000 * MIB)


@forked
def test_a_container_that_hides_pids_says_so(machine):
    FakeProc(machine, container=True)
    os.environ.update(machine.env, CUDA_VISIBLE_DEVICES="1")
    machine.show(h100(util=5), h100(util=80, processes=[uses(4321)]))
    with pytest.warns(warptop.MonitoringWarning, match="--pid=host"), warptop.track() as usage:
        settle(usage, 1)
    figures = usage.metrics()
    assert math.isnan(figures["gpu/memory_bytes"])
    assert figures["gpu/device_util_percent"] == pytest.approx(80)


@forked
def test_a_gpu_that_lists_no_processes_says_so(machine):
    machine.show(h100(), h100(faults={"nvmlDeviceGetComputeRunningProcesses": 3}))
    complaint = "the processes of GPU 1 cannot be listed"
    with pytest.warns(warptop.MonitoringWarning, match=complaint), warptop.track() as usage:
        settle(usage, 1)
    assert math.isnan(usage.metrics()["gpu/memory_bytes"])


@forked
def test_a_full_disk_stops_only_the_recording(machine):
    load(machine, 1000, 50)
    tracker = warptop.track(interval=0.05, record="/dev/full", overwrite=True)
    with pytest.warns(warptop.MonitoringWarning, match="No space left"), tracker as usage:
        settle(usage)
    assert usage.summary().sm_percent_mean == 50


@forked
def test_a_write_that_hangs_stalls_nobody(machine):
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    load(machine, 1000, 50)
    usage = warptop.track(interval=0.05, record=f"/dev/fd/{writer}", overwrite=True).start()
    until(lambda: usage.metrics()["gpu/memory_bytes"] == 1000 * MIB)
    until(lambda: all_unknown(usage.metrics()))
    with pytest.warns(warptop.MonitoringWarning, match="the recording has stopped"):
        usage.stop()

    os.read(reader, 1 << 20)
    with warptop.track() as later:
        until(lambda: later.metrics()["gpu/memory_bytes"] == 1000 * MIB)


@forked
def test_a_driver_that_is_slow_to_start_is_not_waited_for(machine):
    machine.show(h100(), faults={"nvmlInit": "hang"})
    with warptop.track() as usage:
        assert all_unknown(usage.metrics())
        load(machine, 1000, 50)
        until(lambda: usage.metrics()["gpu/memory_bytes"] == 1000 * MIB)


@forked
def test_it_leaves_the_process_as_it_found_it(machine):
    def signal_settings(thread):
        lines = Path(f"/proc/self/task/{thread}/status").read_text().splitlines()
        masks = dict(line.split(":") for line in lines if line.startswith("Sig"))
        return [int(masks[key], 16) & 0x7FFFFFFF for key in ("SigBlk", "SigIgn", "SigCgt")]

    reader, writer = os.pipe()
    os.set_inheritable(writer, True)
    before = signal_settings(os.getpid())
    with warptop.track() as usage:
        settle(usage, 1)
        os.close(writer)
        assert os.read(reader, 1) == b""
        assert signal_settings(os.getpid()) == before
        [thread] = set(os.listdir("/proc/self/task")) - {str(os.getpid())}
        assert signal_settings(thread)[0] >> (signal.SIGINT - 1) & 1
        assert "nvidia" not in Path("/proc/self/maps").read_text()
        [sampler] = samplers(os.getpid())
        assert os.getsid(sampler) == sampler


def test_the_sampler_ends_with_a_process_whose_fork_lives_on(machine):
    code = "import warptop; warptop.snapshot(); os.fork() and print(0)"
    process, _ = machine.python(code, environment(machine))
    [sampler] = samplers(process.pid)
    os.kill(process.pid, signal.SIGKILL)
    until(lambda: not is_running(sampler))


def test_a_recording_is_finished_at_exit(machine):
    code = """
import time, warptop
usage = warptop.track(record="run.gz").start()
while not usage.summary().samples: time.sleep(0.01)"""
    command = [sys.executable, "-c", code, "--api-key", "hunter2"]
    subprocess.run(command, env=environment(machine), cwd=machine.folder, check=True)
    report = machine.run("report", "run.gz", "--json")
    assert report.stderr == ""
    assert "--api-key ********" in report.stdout


@forked
def test_the_example(machine):
    load(machine, 1024, 50)
    usage = runpy.run_path(ROOT / "examples/track.py")["usage"]
    rows = [line.split() for line in str(usage.summary()).splitlines()]
    assert [row[0] for row in rows if row[3:6] == ["1.0", "GiB", "50%"]][:2] == ["all", "train"]
    assert machine.json("report", "run.jsonl.gz")["gpu_memory_peak_bytes"] == GIB


@forked
def test_closing_its_descriptors_stops_a_tracker_and_spares_the_files_that_replace_them(machine):
    load(machine, 1000, 50)
    before = {link.name for link in Path("/proc/self/fd").iterdir() if link.is_symlink()}
    usage = warptop.track(record=machine.folder / "r.gz").start()
    until(lambda: usage.metrics()["gpu/memory_bytes"] == 1000 * MIB)
    time.sleep(0.3)  # to fall between two samples
    kinds = ("socket:", "anon_inode:[eventfd]", str(machine.folder / "r.gz"))
    numbers = [
        int(link.name)
        for link in Path("/proc/self/fd").iterdir()
        if link.name not in before and link.is_symlink() and str(link.readlink()).startswith(kinds)
    ]
    assert len(numbers) >= 3
    with open(machine.folder / "mine", "wb") as mine:
        for number in numbers:
            os.dup2(mine.fileno(), number)
    with pytest.warns(warptop.MonitoringWarning, match="file descriptor"):
        usage.stop()
    assert [os.write(number, b"x") for number in numbers] == [1] * len(numbers)
    assert (machine.folder / "mine").read_bytes() == b"x" * len(numbers)


@forked
def test_snapshots_resume_after_the_samplers_socket_is_closed(machine):
    load(machine, 1000, 50)
    before = {link.name for link in Path("/proc/self/fd").iterdir() if link.is_socket()}
    warptop.snapshot()
    for link in Path("/proc/self/fd").iterdir():
        if link.name not in before and link.is_socket():
            os.close(int(link.name))
    with pytest.raises(warptop.Error, match="has closed warptop's file descriptors"):
        warptop.snapshot()
    assert warptop.snapshot().processes[0].gpu_memory_bytes == 1000 * MIB
