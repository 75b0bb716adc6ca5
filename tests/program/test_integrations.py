"""The real Ray Tune, Dask, Jupyter kernel and TensorBoard. Servers get no network but loopback."""

import os
import runpy
import signal
import sys
import tempfile
from types import SimpleNamespace

import pytest
from guest import GUESTS, environment, forked, run_isolated
from harness import GIB, MIB, ROOT, h100, output_of, unshare, until, uses

import warptop

pytestmark = pytest.mark.unsanitized

KEYS = {"gpu/sm_percent", "gpu/memory_bytes", "gpu/memory_peak_bytes", "gpu/device_util_percent"}


def test_ray_tune(machine):
    # Without these, Ray looks for cloud metadata and a public address.
    (machine.folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    short = machine.leftovers.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    env = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    machine.show(h100(util=90), log=None)
    result = run_isolated(machine, "ray_trials.py", env | {"RAY_TMPDIR": short})

    for name, run in result["runs"].items():
        assert run["scheduler"] == [2000 * MIB, 16000 * MIB], name
        assert (run["heavy"][0]["pid"] == run["light"][0]["pid"]) == ("reused" in name)
        for trial, memory, sm in [("heavy", 8000, 70), ("light", 1000, 20)]:
            first, second, _ = [{key: float(row[key]) for key in KEYS} for row in run[trial]]
            assert 0 < first["gpu/sm_percent"] <= sm + 0.01, name
            assert first["gpu/memory_peak_bytes"] == 2 * memory * MIB, name
            assert second == {
                "gpu/sm_percent": pytest.approx(sm),
                "gpu/memory_bytes": memory * MIB,
                "gpu/memory_peak_bytes": 2 * memory * MIB,
                "gpu/device_util_percent": pytest.approx(90),
            }, name
    assert result["runs"]["callback"]["heavy"][0]["node"] != result["driver_node"]
    assert ["256", "0.333333", "0.0", "0.0"] in map(str.split, result["example"].splitlines())


def test_dask_training_xgboost(machine):
    machine.show(h100(util=85), log=None)
    result = run_isolated(machine, "dask_workers.py")
    steady, killed, joined = result["addresses"]

    peaks = {steady: 6000 * MIB, killed: 2000 * MIB, joined: 500 * MIB}
    assert result["peaks"] == result["timeline_peaks"] == peaks
    assert result["in_order"]
    assert result["brief"] == 400 * MIB
    assert result["heartbeats"][steady] == {
        "gpu/sm_percent": pytest.approx(60),
        "gpu/memory_bytes": 3000 * MIB,
        "gpu/memory_peak_bytes": 6000 * MIB,
        "gpu/device_util_percent": pytest.approx(85),
    }
    assert result["heartbeats"][killed]["gpu/memory_bytes"] == 2000 * MIB
    assert result["html"].count("<svg") == 6
    assert result["plugins"] == {steady: ["warptop"], joined: ["warptop"]}
    assert "warptop: no worker used a GPU" in result["idle"]["warnings"]
    assert "no worker used a GPU" in result["idle"]["text"]
    assert result["example"].count("tcp://127.0.0.1") == 2


@forked
def test_a_signal_handler_may_read_a_cluster_tracker_that_it_interrupted(machine):
    usage, seen = warptop.dask.track(SimpleNamespace(asynchronous=False)), []
    signal.signal(signal.SIGUSR1, lambda *_: seen.append(usage.workers))
    with usage._turn:
        signal.raise_signal(signal.SIGUSR1)
    assert seen == [{}]


def test_a_notebook(machine):
    machine.show(h100(name="<b>H100", util=90))
    cells = run_isolated(machine, "notebook_cells.py")

    [summary] = cells["measure"]
    assert "<svg" in summary["data"]["text/html"]
    assert ">2.0 GiB</td>" in summary["data"]["text/html"]
    assert ">40%</td>" in summary["data"]["text/html"]
    assert cells["peak"][0]["data"]["text/plain"] == str(2 * GIB)
    assert ">&#60;b&#62;H100</td>" in cells["snapshot"][0]["data"]["text/html"]

    summary, value = cells["live"]
    assert 'd="M' in (machine.folder / "drawn").read_text()
    assert "Measuring" not in summary["data"]["text/html"]
    assert value["data"]["text/plain"] == "42"
    assert cells["kept"][0]["data"]["text/plain"] == "(42, 4096)"

    summary, error = cells["failing"]
    assert "Peak GPU memory" in summary["data"]["text/plain"]
    assert (error["ename"], error["evalue"]) == ("KeyError", "'mine'")
    assert "cell.jsonl.gz exists; --force" in str(cells["misused"])
    assert "ran" not in str(cells["misused"])


@forked
def test_the_magic_needs_no_recent_ipython(machine):
    from IPython.core import interactiveshell, magic

    shell = interactiveshell.InteractiveShell.instance()
    del magic.output_can_be_silenced
    warptop.load_ipython_extension(shell)
    assert shell.run_cell_magic("warptop", "", "6 * 7") == 42


WAITING_CELL = """import load, time
def wait_for_data():
    with warptop.track(interval=0.1) as plain:
        while plain.summary().samples < 25: time.sleep(0.2)
    return plain.summary()
load.use(1024, 3)
plain = wait_for_data()
load.use(0, 0)
load.await_samples()"""


@forked
def test_the_magic_says_where_a_cell_waited(machine):
    from IPython.core import interactiveshell

    sys.path.append(str(GUESTS))
    shell = interactiveshell.InteractiveShell.instance(user_ns={"warptop": warptop})
    warptop.load_ipython_extension(shell)
    shell.run_cell(
        f"%%warptop usage --why -d 0.1\n{WAITING_CELL}", store_history=True
    ).raise_error()

    usage = shell.user_ns["usage"]
    assert (usage.stacks.idle_places[0].function, usage.stacks.idle_places[0].line) == (
        "wait_for_data",
        4,
    )
    assert [process.pid for process in usage.first_to_leave.processes] == [os.getpid()]
    assert all(
        words in usage._repr_html_() for words in ["In[1]:4 wait_for_data", "left the GPU at"]
    )
    assert shell.user_ns["plain"].stacks is None


def test_a_kernel_that_yama_guards_gets_its_own_cure(machine):
    """A process that is not dumpable is refused just as Yama would refuse it."""
    code = """if True:
        import ctypes, load, warptop
        ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)
        with warptop.track(why=True, interval=0.2) as usage:
            load.until(lambda: usage.summary().stacks)
        print(usage.summary())"""
    yama = (
        "mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama && "
        "echo 1 > /proc/sys/kernel/yama/ptrace_scope && "
        'exec setpriv --bounding-set -sys_ptrace "$@"'
    )
    command = [*unshare("-m"), "sh", "-c", yama, "sh", sys.executable, "-c", code]
    shown = output_of(*command, env=environment(machine))
    assert "stacks could not be read" in shown
    assert "prctl(0x59616d61, os.getpid(), 0, 0, 0)" in shown


def scalars_in(folder):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(folder).Reload()
    return {
        tag: [(e.step, e.value) for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]
    }


@forked
def test_tensorboard_at_a_step(machine):
    machine.show(h100(util=75, processes=[uses(os.getpid(), 1024, sm=50)]))
    runpy.run_path(ROOT / "examples/tensorboard_scalars.py")
    scalars = scalars_in("runs/example")
    assert set(scalars) == KEYS | {"loss"}
    assert scalars["gpu/sm_percent"][-2:] == [(3, 50), (4, 50)]
    assert scalars["gpu/memory_bytes"][-1] == (4, GIB)


@forked
def test_tensorboard_on_a_timer_leaves_out_what_is_unknown(machine):
    from tensorboard.summary import Writer

    machine.show(h100(util=None, processes=[uses(os.getpid(), 1024, sm=50)]))
    writer, steps = Writer("runs"), []
    with warptop.tensorboard.Logger(writer, every=0.05, step=lambda: steps.append(0) or len(steps)):
        until(lambda: len(steps) >= 3 and warptop.snapshot())
    writer.close()

    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator("runs").Reload()
    assert set(events.Tags()["tensors"]) == KEYS - {"gpu/device_util_percent"}
    assert events.Tensors("gpu/memory_bytes")[-1].step == len(steps)


@forked
def test_a_writer_that_fails_is_only_warned_of(machine):
    class Full:
        def add_scalar(self, *arguments):
            raise OSError("disk full")

    with warptop.tensorboard.Logger(Full()) as logger:
        until(lambda: logger.usage.summary().samples)
        with pytest.warns(warptop.MonitoringWarning, match="disk full"):
            logger.log(1)
    with pytest.raises(TypeError, match="add_scalar"):
        warptop.tensorboard.Logger("runs")
