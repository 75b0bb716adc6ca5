"""Whatever goes wrong with tracing, the program runs as it would have, and warptop says why."""

import shutil
import signal
import sys
from pathlib import Path

import cuda_jobs as cuda
import pytest
import real_cuda
from harness import h100, until
from tracing import Traced, after_mounting, counts, without_toolkit

CODE = 7
END = [cuda.say("done"), cuda.leave(CODE)]
WORK = [cuda.kernel("gemm")] * 3


def unharmed(run, output="done\n"):
    run.finish()
    assert (run.code, run.output) == (CODE, output), run.errors
    return run


def assert_says(run, words):
    """Both on the screen and in the summary."""
    assert words in " ".join(run.errors.split())
    assert [words in fault for fault in run.faults] == [True]


def assert_no_trace(run, words):
    assert_says(run, words)
    assert (run.summary["kernels"], run.summary["kernel_seconds"]) == (None, None)
    assert run.summary["kernel_trace"]["held_seconds"] is None


def after_three_kernels(machine, *steps, **options):
    """Lets the job take the steps once warptop has its first kernels."""
    job = cuda.Job(machine, WORK, cuda.wait(), *steps)
    run = Traced(job, **options)
    run.until_counted(3)
    job.tell()
    return run


def test_without_cupti(machine):
    run = unharmed(Traced(cuda.Job(machine, WORK, END, cupti=False), inside=without_toolkit()))
    assert_no_trace(run, "CUPTI library was not found")


def test_with_a_cupti_that_is_no_library(machine):
    env = {"WARPTOP_CUPTI": machine.env["WARPTOP_SIM_SCENE"]}
    run = unharmed(Traced(cuda.Job(machine, WORK, END, cupti=False), env=env))
    assert_no_trace(run, "cannot be loaded")


@pytest.mark.parametrize("version", [17, 140000])
def test_with_a_cupti_of_an_unknown_version(machine, version):
    machine.show(h100(), cupti_version=version)
    assert_no_trace(unharmed(Traced(cuda.Job(machine, WORK, END))), f"of version {version}")


@pytest.mark.parametrize(
    "function",
    [
        "cuptiGetVersion",
        "cuptiSubscribe",
        "cuptiActivityRegisterCallbacks",
        "cuptiActivityEnable",
    ],
)
def test_when_a_call_fails(machine, function):
    machine.show(h100(), faults={function: 999})
    assert_no_trace(
        unharmed(Traced(cuda.Job(machine, WORK, END))), f"{function} failed with code 999"
    )


def test_when_flushing_fails(machine):
    machine.show(h100(), faults={"cuptiActivityFlushAll": 999})
    assert_says(unharmed(Traced(cuda.Job(machine, WORK, END))), "FlushAll failed with code 999")


def test_a_buffer_that_cannot_be_walked_is_not_lost_in_silence(machine):
    machine.show(h100(), faults={"cuptiActivityGetNextRecord": 999})
    summary = unharmed(Traced(cuda.Job(machine, WORK, END))).summary
    assert (counts(summary), summary["kernel_records_dropped"] > 0) == ({}, True)


def profiler_output(subscription):
    return f"the profiler's subscription gave {subscription}\nthe profiler saw 3 kernels\ndone\n"


def test_a_profiler_that_came_first_keeps_cupti(machine):
    run = Traced(cuda.Job(machine, cuda.profile(cuda.init(), WORK), END))
    assert_no_trace(unharmed(run, profiler_output(0)), "another profiler")


def test_a_profiler_that_comes_later_takes_cupti_over(machine):
    run = after_three_kernels(machine, cuda.profile(WORK), WORK, cuda.shell("sleep 3"), END)
    assert counts(unharmed(run, profiler_output(39)).summary) == {"gemm": 3}
    assert "or another profiler took CUPTI" in " ".join(run.errors.split())


def test_a_profiler_that_comes_later_may_get_our_buffer_and_free_it(machine):
    held = [cuda.hang("spin"), cuda.profile(cuda.finish(), WORK[:2])]
    run = Traced(cuda.Job(machine, held, END))
    assert_says(unharmed(run, profiler_output(39)), "another profiler")


def test_another_injection_library_is_left_in_place(machine):
    job = cuda.Job(machine, WORK, cuda.shell("echo $CUDA_INJECTION64_PATH"), END)
    run = Traced(job, env={"CUDA_INJECTION64_PATH": "/opt/tool.so"})
    assert "CUDA_INJECTION64_PATH is set" in unharmed(run, "/opt/tool.so\ndone\n").errors
    assert run.summary["kernels"] is None


FILL = 'cat /dev/zero >"$WARPTOP_TRACE_ROOT/filler" 2>/dev/null; true'


def on_a_small_disk(then="true"):
    mount = 'mount -t tmpfs -o size=4m none "$WARPTOP_TRACE_ROOT"'
    return after_mounting(f"{mount} && ({then})")


def test_with_a_disk_that_is_full_from_the_start(machine):
    run = unharmed(Traced(cuda.Job(machine, WORK, END), before=on_a_small_disk(FILL)))
    assert "No space left on device" in " ".join(run.errors.split())
    assert run.summary["kernels"] is None


def test_with_a_disk_that_is_full_when_cuda_starts(machine):
    job = cuda.Job(machine, cuda.shell(FILL), cuda.init(), WORK, END)
    assert_no_trace(unharmed(Traced(job, before=on_a_small_disk())), "No space left on device")


def test_with_a_disk_that_fills_up_midway(machine):
    """The long names need more room than a replaced file can have left free."""
    later = [cuda.kernel(f"{number}" * 10000) for number in range(3)]
    written = cuda.shell('until grep -qs gemm "$WARPTOP_TRACE_FOLDER"/*; do sleep 0.02; done')
    job = cuda.Job(machine, cuda.kernel("gemm"), written, cuda.shell(FILL), later, END)
    run = unharmed(Traced(job, before=on_a_small_disk()))
    assert_says(run, "No space left on device")
    assert counts(run.summary) == {"gemm": 1}


def test_with_a_limit_on_the_size_of_files(machine):
    run = Traced(cuda.Job(machine, WORK, END), inside=["prlimit", "--fsize=100"])
    assert_no_trace(unharmed(run), "File too large")


def test_when_the_folder_is_removed(machine):
    job = cuda.Job(machine, WORK, cuda.wait(), WORK, END)
    run = Traced(job)
    run.until_counted(3)
    until(lambda: shutil.rmtree(run.root, ignore_errors=True) or not run.root.exists())
    job.tell()
    assert_says(unharmed(run), "was removed, so later kernels are missing")
    assert not run.root.exists()


def test_a_forked_child_leaves_the_trace_alone(machine):
    """The simulated CUPTI aborts if the child calls it."""
    job = cuda.Job(machine, cuda.repeat(WORK, cuda.fork(), times=5), END)
    no_leak_check = {"LSAN_OPTIONS": "detect_leaks=0"}  # a child loses what CUPTI's thread held
    run = unharmed(Traced(job, env=no_leak_check))
    assert (counts(run.summary), run.faults) == ({"gemm": 15}, [])


def test_children_that_start_cuda_themselves_each_have_a_trace(machine):
    run = unharmed(Traced(cuda.Job(machine, [cuda.fork(cuda.init(), WORK)] * 2, END)))
    assert [line["launch_count"] for line in run.summary["kernel_trace"]["processes"]] == [3, 3]


def test_after_exec_both_programs_count(machine):
    second = cuda.Job(machine, cuda.kernel("second"), cuda.wait(), END)
    run = after_three_kernels(machine, cuda.execute(*second.command))
    until(lambda: counts(run.live()) == {"second": 1})
    second.tell()
    assert counts(unharmed(run).summary) == {"gemm": 3, "second": 1}
    assert_says(run, "last kernels may be missing")


def test_the_tracers_threads_keep_no_program_alive(machine):
    machine.show(h100(), cupti_worker=0)
    run = Traced(cuda.Job(machine, WORK, cuda.end_thread())).finish()
    assert (run.code, counts(run.summary), run.faults) == (0, {"gemm": 3}, [])


def test_a_program_may_close_every_descriptor(machine):
    run = unharmed(after_three_kernels(machine, cuda.close_descriptors(), WORK, END))
    assert (counts(run.summary), run.faults) == ({"gemm": 6}, [])


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (cuda.crash(signal.SIGSEGV), -signal.SIGSEGV),
        (cuda.crash(signal.SIGKILL), -signal.SIGKILL),
        (cuda.leave(CODE, abruptly=True), CODE),
    ],
    ids=["SIGSEGV", "SIGKILL", "_exit"],
)
def test_the_totals_outlive_a_sudden_end(machine, ending, code):
    run = after_three_kernels(machine, ending).finish()
    assert run.code in (code, 128 - code)
    assert (counts(run.summary), run.summary["kernel_seconds"]) == ({"gemm": 3}, 0.003)
    assert_says(run, "last kernels may be missing")
    assert not list(run.root.iterdir())


def test_bad_timestamps_count_as_dropped_records(machine):
    bad = [cuda.kernel("bad", times=times) for times in [(0, 0), (9, 5), (1, 2**62), (0, 10**18)]]
    summary = unharmed(Traced(cuda.Job(machine, WORK, bad, WORK, END))).summary
    assert (counts(summary), summary["kernel_seconds"]) == ({"gemm": 6}, 0.006)
    assert summary["kernel_records_dropped"] == 4


def test_timestamps_that_stay_bad_end_the_trace(machine):
    bad = cuda.repeat(cuda.kernel("bad", 0, times=(0, 0)), times=20_000)
    run = unharmed(after_three_kernels(machine, bad, END))
    assert_says(run, "bad timestamps")
    assert counts(run.summary) == {"gemm": 3}


def test_records_that_cupti_drops_are_shown(machine):
    run = unharmed(Traced(cuda.Job(machine, WORK, cuda.lose(1234), END)))
    assert (counts(run.summary), run.summary["kernel_records_dropped"]) == ({"gemm": 3}, 1234)
    assert "1234 records were dropped" in run.errors


def test_without_a_free_buffer_records_are_dropped_and_no_launch_waits(machine):
    """Each hung kernel keeps a buffer, which the 600 records after it fill."""
    held = [cuda.hang("spin"), cuda.repeat(cuda.kernel("tiny", 0), times=600)]
    summary = unharmed(
        Traced(cuda.Job(machine, cuda.repeat(held, times=600), cuda.finish(), END))
    ).summary
    assert summary["kernel_records_dropped"] > 0
    assert sum(counts(summary).values()) + summary["kernel_records_dropped"] == 600 * 601


def test_a_flush_that_hangs_does_not_keep_the_program_from_ending(machine):
    machine.show(h100(), faults={"cuptiActivityFlushAllForced": "hang"})
    run = unharmed(after_three_kernels(machine, END))
    assert counts(run.summary) == {"gemm": 3}
    assert_says(run, "last kernels may be missing")


@pytest.mark.unsanitized
@pytest.mark.parametrize("edition", real_cuda.EDITIONS)
def test_the_real_cupti_and_libcuda_without_a_device(machine, edition):
    """It gets a /dev of its own, since as root libcuda makes a device file there."""
    if Path("/proc/driver/nvidia").exists():
        pytest.skip("this machine has NVIDIA's driver, which another libcuda must not touch")
    program = (
        "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).cuInit(0)); sys.exit(int(sys.argv[2]))"
    )
    job = cuda.Job(machine)
    job.command = [sys.executable, "-c", program, "libcuda.so.1", str(CODE)]
    folders = f"{real_cuda.libcuda().parent}:{real_cuda.cupti(edition).parent}"
    run = Traced(
        job,
        inside=[*after_mounting("mount -t tmpfs none /dev"), "env", f"LD_LIBRARY_PATH={folders}"],
    )
    assert_no_trace(unharmed(run, "100\n"), "cuptiSubscribe failed with code")
