"""The live view and the status table leave out driver calls, and still miss nothing."""

import collections
import signal

import pytest
from harness import h100, until, uses

HEALTHY = {"remapped_rows": [0, 0, 0, 0], "gpm": {"sm_activity": 0}}


@pytest.fixture
def fast(machine, live):
    """The view at its usual interval, with its clock ten times as fast."""
    env = {"LD_PRELOAD": machine.build / "sim/libfast_time.so", "WARPTOP_SIM_SPEED": 10}
    return lambda: live(env=env, size=(160, 50), ready="H100")


def let_rounds_pass(machine, count, gpus):
    first = len(machine.calls())
    until(
        lambda: machine.calls()[first:].count(("nvmlDeviceGetUtilizationRates", gpus - 1)) > count
    )
    return collections.Counter(
        name for name, gpu in machine.calls()[first:] if gpu == 0 and name != "nvmlGpmMetricsGet"
    )


@pytest.mark.unsanitized
@pytest.mark.parametrize("is_busy", [True, False])
def test_what_is_unchanged_is_seldom_asked_for(machine, fast, is_busy):
    load = {"util": 90, "processes": [uses(machine.process())]} if is_busy else {}
    machine.show(*[h100(**HEALTHY, **load)] * 3)
    fast()
    let_rounds_pass(machine, 7, gpus=3)
    calls = let_rounds_pass(machine, 40, gpus=3)
    least = 0.7 * calls["nvmlDeviceGetTemperature"]
    often = {name.removeprefix("nvmlDeviceGet") for name, count in calls.items() if count > least}
    expected = {"UtilizationRates", "MemoryInfo_v2", "PowerUsage"}
    expected |= {"Temperature", "ClockInfo", "FieldValues", "CurrentClocksEventReasons"}
    if is_busy:
        expected |= {
            "ProcessUtilization",
            "PerformanceState",
            "ComputeRunningProcesses_v2",
            "nvmlGpmSampleGet",
        }
    assert often == expected


@pytest.mark.parametrize(
    ("change", "shown", "call"),
    [
        ({"ecc_uncorrected": 1}, "uncorrected", "TotalEccErrors"),
        ({"remapped_rows": [0, 1, 1, 0]}, "needs a reset", "RemappedRows"),
        ({"throttle": 0x88}, "! GPU 0", "CurrentClocksEventReasons"),
        ({"power_limit_watts": 350}, "/350W", "EnforcedPowerLimit"),
        ({"util": 80, "gpm": {"sm_activity": 63}}, "63%", "ComputeRunningProcesses"),
        ({"processes": [uses(1, sm=0, type="G")]}, " G ", "GraphicsRunningProcesses"),
        ({"processes": [uses(1, sm=0)]}, "1000M", "ComputeRunningProcesses"),
        ({"mig": [{"profile": "1g.10gb", "memory_total_mib": 9984}]}, "1g.10gb", "MigMode"),
    ],
)
def test_a_change_on_an_idle_gpu_shows_within_a_few_rounds(machine, live, change, shown, call):
    machine.show(*[h100(**HEALTHY)] * 3)
    terminal = live("-d", 0.5, size=(160, 50), ready="H100")
    let_rounds_pass(machine, 3, gpus=3)
    machine.log.write_text("")
    machine.show(h100(**HEALTHY | change), *[h100(**HEALTHY)] * 2)
    terminal.wait_for(shown)
    names = [name for name, gpu in machine.calls() if gpu == 0]
    first = next(i for i, name in enumerate(names) if name.startswith(f"nvmlDeviceGet{call}"))
    assert names[:first].count("nvmlDeviceGetUtilizationRates") <= 16


@pytest.mark.unsanitized
def test_a_link_that_was_read_in_a_slower_state_raises_nothing(machine, fast):
    working = h100(util=60, pstate=2)
    machine.show(working | {"pstate": 5, "pcie_generation": 2}, working, working)
    terminal = fast()
    let_rounds_pass(machine, 12, gpus=3)
    machine.show(working, working, working)
    let_rounds_pass(machine, 20, gpus=3)
    assert "pcie" not in terminal.text().lower()
    machine.show(working | {"pcie_width": 4}, working, working)
    terminal.wait_for("PCIe gen 5 x4")


def test_a_process_that_wakes_is_read_again(machine, live):
    code = "import signal; signal.signal(10, lambda *_: 0); print(1, flush=True); signal.pause()"
    process, _ = machine.python(code + "\nheld = b'x' * (300 << 20)")
    machine.show(h100(processes=[uses(process)]))
    terminal = live("-d", 0.1, size=(120, 30), ready=str(process.pid))
    let_rounds_pass(machine, 5, gpus=1)
    process.send_signal(signal.SIGUSR1)
    terminal.until(lambda: any(f" {mib}M " in terminal.text() for mib in range(300, 330)))


def test_status_skips_the_graphics_list_only_where_memory_is_accounted_for(machine):
    job = uses(machine.process("python", "train.py"))
    xorg = uses(machine.process("Xorg"), 4, type="G")
    machine.show(h100(processes=[job]), h100(processes=[job, xorg]))
    assert "Xorg" in machine.run("status").stdout
    assert [gpu for _, gpu in machine.calls("nvmlDeviceGetGraphicsRunningProcesses")] == [1]

    machine.show(h100(processes=[job | {"type": "CG"}]))
    assert machine.status()["processes"][0]["type"] == "C+G"


def test_status_reads_the_highest_clock_only_to_explain_a_slowdown(machine):
    machine.show(h100(util=99), h100(util=99, throttle=0x40, sm_clock=990))
    assert "990 of 1980 MHz" in machine.run("status").stdout
    assert [gpu for _, gpu in machine.calls("nvmlDeviceGetMaxClockInfo")] == [1]
