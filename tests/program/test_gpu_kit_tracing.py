"""The GPU kit's stages for kernel tracing, as far as the simulator can take them."""

import json
import re
import shlex

import cuda_jobs as cuda
import pytest
from kit import HOPPER, Kit, script

pytestmark = pytest.mark.unsanitized
PASSED, FAILED, UNJUDGED = "passed", "failed", "could not be judged"
QUICK = ["--seconds", "1", "--graph-records", "50000"]


@pytest.fixture
def kit(machine):
    machine.env["WARPTOP_CUPTI"] = str(cuda.simulated_cupti(machine))
    return Kit(machine)


def python_with_torch(machine, profiled_count):
    """A stand-in, whose loop has 100 kernels of 0.1 ms, and a step that tracing slows by 5%."""
    steps = cuda.repeat(cuda.kernel("gemm", 0.0001), times=100)
    seen = json.dumps({"count": profiled_count, "kernel_seconds": 0.01})
    plain = shlex.join(cuda.Job(machine, steps).command)
    later = cuda.Job(machine, cuda.hang("gemm"), cuda.profile(cuda.finish(), steps), cuda.say(seen))
    timed = """echo '{"seconds": 1.0'"${CUDA_INJECTION64_PATH:+5}}" """
    cases = (
        f"plain) {plain}; {timed};; profiled) echo '{seen}';; later) {shlex.join(later.command)};;"
    )
    script(machine.folder / "python", f"case $2 in {cases} esac")
    return ["--python", str(machine.folder / "python")]


def test_the_simulated_cupti_passes(kit):
    results = kit.check("kernels", "long-kernels", "graphs", more=QUICK)
    assert [outcome for outcome, _ in results.values()] == [PASSED] * 7
    assert results["graphs: records"][1].startswith("50000 of 50000 kernels, with 0 records")


def test_the_overhead_is_measured(kit):
    """How it is judged depends on this machine's speed."""
    results = kit.check("overhead", more=QUICK, code=None)
    assert re.match(r"[-+][\d.]+% on kernels of 2 ms", results["overhead: large"][1])
    assert re.match(r"[-+]\d+% on empty kernels: [\d.]+ us", results["overhead: tiny"][1])


@pytest.mark.parametrize(("count", "outcome"), [(100, PASSED), (110, FAILED)])
def test_pytorch_is_judged_by_its_profiler_and_its_clock(kit, machine, count, outcome):
    results = kit.check("torch", more=python_with_torch(machine, count), code=1)
    reason = f"100 kernels in 0.010 s, against torch.profiler's {count} in 0.010 s"
    assert results["torch: totals"] == (outcome, reason)
    assert results["torch: overhead"] == (
        FAILED,
        "+5.0% on a training step; untraced runs differ by 0.0%",
    )
    assert results["torch: a later profiler"][0] == PASSED


def test_without_cupti_or_pytorch_nothing_is_judged(kit, machine):
    machine.env["WARPTOP_CUPTI"] = "/nowhere/libcupti.so"
    results = kit.check(more=["--kernels", *QUICK])
    assert len(results) == 12
    assert {(outcome, reason.partition(";")[0]) for outcome, reason in results.values()} == {
        (UNJUDGED, "warptop found no CUPTI"),
        (UNJUDGED, "this Python has no PyTorch"),
    }


def test_a_trace_that_lacks_its_last_kernels_fails(kit):
    kit.show(HOPPER, faults={"cuptiActivityFlushAll": 999})
    assert kit.check("graphs", more=QUICK, code=1)["graphs: records"][0] == FAILED
