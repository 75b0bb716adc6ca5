"""The Python package: snapshots, picking, recordings, and its types."""

import json
import locale
import os
import pickle
import signal
import subprocess
import sys
import threading

import pytest
from guest import environment, forked, samplers
from harness import GIB, MIB, ROOT, h100, until, uses
from recordings import member, sample, save

import warptop

pytestmark = pytest.mark.unsanitized


def assert_typed(record):
    """Each of its keys, and of those of the records within it, has an annotation that fits."""
    for key, value in vars(record).items():
        hint = type(record).__annotations__[key]
        kind = "None" if value is None else type(value).__name__
        assert kind in hint or (kind, hint[:5]) == ("int", "float"), (key, value, hint)
        for part in value if isinstance(value, list) else [value]:
            if hasattr(part, "to_dict"):
                assert_typed(part)


def test_the_typed_records_follow_the_metric_table(machine):
    script = [sys.executable, ROOT / "scripts/python_records.py", machine.program]
    current = (ROOT / "python/warptop/_records.py").read_text()
    assert subprocess.check_output(script, text=True) == current, "run 'make records'"


def test_importing_loads_nothing_else(machine):
    code = "import sys; known = set(sys.modules); import warptop; print(set(sys.modules) - known)"
    loaded = subprocess.check_output([sys.executable, "-c", code], env=environment(machine))
    assert loaded == b"{'warptop'}\n"


@forked
def test_a_snapshot_is_what_the_program_prints(machine):
    rank = machine.process(env={"OMPI_COMM_WORLD_RANK": "0", "PMIX_NAMESPACE": "7"})
    machine.show(h100(util=93, ecc_uncorrected=2, processes=[uses(rank, 2048, sm=80)]))
    taken, printed = warptop.snapshot(), machine.status()
    [gpu], [process], [job] = taken.gpus, taken.processes, taken.jobs

    assert (gpu.util_percent, gpu.fan_percent, gpu.unknown["fan_percent"]) == (
        93,
        None,
        "unsupported",
    )
    assert (process.pid, process.sm_percent, process.gpu_memory_bytes) == (rank.pid, 80, 2 * GIB)
    assert job.members[0].rank == 0
    assert taken.to_dict().keys() == printed.keys()
    assert taken.to_dict()["gpus"] == printed["gpus"]
    [finding] = printed["findings"]
    assert taken.to_dict()["findings"] == [finding | {"since": taken.time}]
    assert pickle.loads(pickle.dumps(taken)) == taken
    assert "93%  2.0 GiB / 79.6 GiB" in repr(taken)
    assert taken.to_pandas("processes").sm_percent.tolist() == [80]
    assert warptop.__version__ == machine.run("--version").stdout.split()[1]
    assert all(getattr(warptop, name).__name__ == name for name in warptop.__all__)
    assert_typed(taken)


@forked
def test_each_snapshot_is_fresh_and_from_the_same_sampler(machine):
    for degrees in range(40, 45):
        machine.show(h100(temperature=degrees))
        assert warptop.snapshot().gpus[0].temperature_celsius == degrees
    assert len(machine.calls("nvmlInit")) == len(samplers(os.getpid())) == 1


@forked
def test_a_snapshot_keeps_its_moment_however_late_it_is_used(machine):
    name = 'H100","processes":[,"processes":['
    machine.show(h100(name=name, processes=[uses(machine.process(), 2048)]))
    first, second, third = (warptop.snapshot() for _ in range(3))
    machine.show(h100())
    assert warptop.snapshot().processes == []
    assert first.gpus[0].name == name
    assert first.processes[0].gpu_memory_bytes == 2 * GIB
    assert first.processes is first.processes
    assert second.to_dict()["processes"][0]["gpu_memory_bytes"] == 2 * GIB
    assert pickle.loads(pickle.dumps(third)).processes[0].gpu_memory_bytes == 2 * GIB


@forked
def test_a_missing_driver_is_a_clear_error_until_there_is_one(machine):
    driver = os.environ.pop("LD_LIBRARY_PATH")
    os.environ["WARPTOP_NVML"] = "/nowhere/libnvidia-ml.so.1"
    for call in (warptop.snapshot, warptop.pick):
        with pytest.raises(warptop.NoGpuError, match="cannot load the driver library"):
            call()
    os.environ["WARPTOP_NVML"] = driver.split(":")[0] + "/libnvidia-ml.so.1"
    assert len(warptop.snapshot().gpus) == 1


@forked
def test_a_hung_driver_meets_a_timeout(machine):
    machine.show(h100(), faults={"nvmlInit": "hang"})
    with pytest.raises(warptop.Error, match="not finished starting"):
        warptop.snapshot(timeout=0.3)
    machine.show(h100(util=5), h100())
    assert warptop.snapshot().gpus[0].util_percent == 5

    machine.show(h100(util=6), h100(faults={"*": "hang"}))
    gpus = warptop.snapshot(timeout=2).gpus
    assert [(gpu.state, gpu.util_percent) for gpu in gpus] == [("ok", 6), ("stale", None)]


def signal_once_called(machine, function, number):
    """Signals this process when the driver next gets a call of that function."""
    before = len(machine.calls(function))

    def send():
        until(lambda: len(machine.calls(function)) > before)
        os.kill(os.getpid(), number)

    threading.Thread(target=send).start()


READS = {
    "snapshot": lambda: [gpu.uuid for gpu in warptop.snapshot(timeout=3600).gpus],
    "pick": lambda: warptop.pick(),
}


@pytest.mark.parametrize("inner", READS)
@pytest.mark.parametrize("outer", READS)
@forked
def test_a_signal_handler_reads_within_another_read(machine, outer, inner):
    answers = []

    def handle(*_):
        machine.show(h100(uuid="GPU-a"))
        answers.append(READS[inner]())

    signal.signal(signal.SIGUSR1, handle)
    machine.show(h100(uuid="GPU-a"), faults={"nvmlInit": "hang"})
    signal_once_called(machine, "nvmlInit", signal.SIGUSR1)
    assert READS[outer]() == ["GPU-a"]
    assert answers == [["GPU-a"]]
    until(lambda: len(samplers(os.getpid())) == 1)


@pytest.mark.parametrize("read", READS)
@forked
def test_ctrl_c_ends_the_wait_for_a_driver_to_start(machine, read):
    machine.show(h100(), faults={"nvmlInit": "hang"})
    signal_once_called(machine, "nvmlInit", signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        READS[read]()
    machine.show(h100(uuid="GPU-a"))
    assert READS[read]() == ["GPU-a"]
    assert len(machine.calls("nvmlInit")) == 1


@forked
def test_a_snapshot_after_ctrl_c_keeps_to_its_own_timeout(machine):
    machine.show(h100())
    warptop.snapshot()
    machine.show(h100(faults={"*": "hang"}))
    signal_once_called(machine, "nvmlDevice", signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        warptop.snapshot(timeout=3600)
    with pytest.raises(warptop.Error, match="not finished starting"):
        warptop.snapshot(timeout=0.3)
    machine.show(h100(util=7))
    until(lambda: warptop.snapshot().gpus[0].util_percent == 7)


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (None, "cannot run the warptop program, .*other: No such file"),
        ("exit 2", "needs the program of warptop .*other is another"),
        (
            "printf 'warptop 9.9.9 (0)' >&3",
            r"needs the program of warptop .* is warptop 9.9.9 \(0\)",
        ),
    ],
)
@forked
def test_another_program_is_refused(machine, script, complaint):
    program = machine.folder / "other"
    if script:
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    os.environ["WARPTOP_PROGRAM"] = str(program)
    with pytest.raises(warptop.Error, match=complaint):
        warptop.snapshot()
    with pytest.warns(warptop.MonitoringWarning, match=complaint), warptop.track() as usage:
        until(lambda: usage.metrics() and not samplers(os.getpid()))


@forked
def test_pick(machine):
    busy = h100(uuid="GPU-a", processes=[uses(machine.process(), 70000)])
    machine.show(busy, h100(uuid="GPU-b"), h100(uuid="GPU-c"))
    assert warptop.pick() == ["GPU-b"]
    assert (
        warptop.pick(3, min_free="5G")
        == warptop.pick(3, min_free=GIB)
        == ["GPU-b", "GPU-c", "GPU-a"]
    )
    os.environ["CUDA_VISIBLE_DEVICES"] = "0,2"
    assert warptop.pick(visible=True) == ["GPU-c"]
    for hopeless in [{"n": 3}, {"n": 3, "wait": True, "timeout": 0.1}, {"n": 4, "wait": True}]:
        with pytest.raises(warptop.NoGpuError, match="wanted and 2 found"):
            warptop.pick(**hopeless)
    with pytest.raises(ValueError, match="such as 512M"):
        warptop.pick(min_free="lots")
    with pytest.raises(TypeError, match="integer"):
        warptop.pick(1.5)

    threading.Timer(0.3, machine.show, [h100(), h100(), h100()]).start()
    assert len(warptop.pick(3, wait=True)) == 3


@forked
def test_recordings_read_as_the_program_reads_them(machine):
    def rank_file(host, sm):
        samples = [sample(t, [[0, 90, 300, "u", 1]], [[0, sm, (t + 1) * MIB]]) for t in range(4)]
        return save(machine, member(samples, [{"user": "ada"}], host=host), name=f"{host}.gz")

    files = [rank_file("node1", 80), rank_file("node2", 40)]
    recording = warptop.load(*files)
    summary = recording.summary()
    assert summary.to_dict() == machine.json("report", *files)
    assert [step[1:] for step in summary.timeline] == [
        (t, 60, 2 * (t + 1) * MIB) for t in (1, 2, 3)
    ]
    assert summary.to_pandas().time[0].isoformat() == "2027-01-15T08:00:01+00:00"
    assert [len(snapshot.processes) for snapshot in recording] == [2] * 4
    assert_typed(summary)

    exported = machine.run("export", *files, "--format", "jsonl").stdout.splitlines()
    gpus = recording.to_pandas()
    assert gpus[["host", "index"]].values.tolist() == [
        [row["host"], row["index"]] for row in map(json.loads, exported)
    ]
    assert (gpus.time.max() - gpus.time.min()).total_seconds() == 3
    assert gpus.energy_joules.isna().all()
    assert gpus.energy_joules.dtype == float
    means = recording.to_pandas("processes").groupby("host").sm_percent.mean()
    assert means.to_dict() == {"node1": 80, "node2": 40}


@forked
def test_a_locale_with_a_decimal_comma_changes_nothing(machine):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./comma"], check=True)
    recording = warptop.load(ROOT / "tests/fixtures/recording-v1.jsonl.gz")
    expected = list(recording), recording.summary()
    os.environ["LOCPATH"] = str(machine.folder)
    locale.setlocale(locale.LC_NUMERIC, "comma")
    assert (list(recording), recording.summary()) == expected
    assert len(warptop.pick(min_free="1.5G")) == 1
    assert warptop.snapshot().gpus[0].power_watts == 72.5
    assert locale.str(1.5) == "1,5"


@forked
def test_flawed_files_are_named(machine):
    name = save(machine, member([sample(0, [[0, 1, 1, 1, 0]])], ends=False))
    with pytest.warns(warptop.MonitoringWarning, match="ends early") as caught:
        assert len(list(warptop.load(name))) == 1
    assert caught[0].filename == __file__
    assert "sm_percent" in warptop.load(ROOT / "tests/fixtures/recording-v1.jsonl.gz").to_pandas(
        "processes"
    )

    with pytest.raises(FileNotFoundError):
        warptop.load("missing.gz")
    with pytest.raises(warptop.Error, match="not a warptop recording"):
        warptop.load("scene.json")
    with pytest.raises(ValueError, match="name a file"):
        warptop.load()
    with pytest.raises(ValueError, match="'gpus' and 'processes'"):
        warptop.load(name).to_pandas("jobs")


@forked
def test_displays_come_from_the_library(machine):
    locale.setlocale(locale.LC_ALL, "C")
    process = {"command": "/opt/bin/python <größe>.py"}
    samples = [sample(s, [[0, 90, 100, None, 1]], [[0, 40, 300 * 1024]]) for s in range(3)]
    summary = pickle.loads(
        pickle.dumps(warptop.load(save(machine, member(samples, [process]))).summary())
    )
    summary.phases = {"odd \udcff\x1b": warptop.Summary(summary.to_dict())}
    assert "300 KiB  <größe>.py" in repr(summary)
    assert "odd ?\ufffd" in repr(summary)
    page = summary._repr_html_()
    assert "&#60;größe&#62;.py</td>" in page
    assert "GPU memory, latest 300 KiB" in page
