"""Watching an AMD or Intel GPU does not wake it, keep it awake, or clear its counters."""

import pytest
from fake_drm import Openings, first_gpu, opens
from fake_proc import FakeProc
from harness import GIB, until


@pytest.fixture(autouse=True)
def proc(machine):
    return FakeProc(machine)


def test_files_that_clear_or_sleep_are_never_opened(machine, drm):
    card = drm.mi300x({"xgmi_error": 0, "pcie_bw": "1 2 256"})
    openings = Openings(machine, card.device)
    machine.status("--window", 0.3)
    machine.run("stream", "-c", 2, "-d", 0.1, "--all")
    opened = openings.take()
    assert "gpu_busy_percent" in opened
    assert not opened & {"xgmi_error", "pcie_bw"}


WAKING = {"gpu_busy_percent", "gpu_metrics", "pp_dpm_sclk", "current_link_speed", "temp1_input"}
WAKING |= {"power1_average", "energy1_input", "temp2_input", "idle_residency_ms", "act_freq", "5"}


@pytest.mark.parametrize("kind", ["amd", "xe"])
def test_a_sleeping_gpu_is_left_untouched(machine, drm, proc, kind):
    """glances#3590"""
    card = getattr(drm, kind)({"power/runtime_status": "suspended", "power/control": "auto"})
    opens(proc, proc.add(100), card, 1, memory_vram="100 MiB")
    folders = [path for path in card.device.rglob("*") if path.is_dir() and not path.is_symlink()]
    openings = Openings(machine, card.device, proc.root / "100/fdinfo", *folders)
    snapshot = machine.status("--window", 0.3)
    assert (snapshot["gpus"][0]["state"], snapshot["findings"]) == ("asleep", [])
    pick = ("pick", "--vendor", snapshot["gpus"][0]["vendor"])
    assert "is asleep, and may be open" in machine.run(*pick, code=3).stderr
    (proc.root / "100/fd/5").unlink()
    assert machine.run(*pick).stdout == "0\n"
    machine.run("doctor", code=None)
    assert not openings.take() & WAKING

    stream = machine.stream()
    first_gpu(stream, lambda gpu: gpu["state"] == "asleep")
    card.set({"power/runtime_status": "active"})
    first_gpu(stream, lambda gpu: gpu["temperature_celsius"])


@pytest.mark.parametrize("kind", ["amd", "xe"])
def test_an_idle_gpu_is_left_alone_for_longer_than_its_timer(machine, drm, proc, kind):
    """amdgpu_top#90"""
    card = getattr(drm, kind)({"power/control": "auto", "power/autosuspend_delay_ms": 30000})
    opens(proc, proc.add(100), card, 1, memory_vram="100 MiB")
    openings = Openings(machine, card.device, card.path("hwmon/."), proc.root / "100/fdinfo")
    stream = machine.stream(interval=0.1)
    stream.next()
    assert openings.take() & WAKING
    card.set({"tile0/gt0/gtidle/idle_residency_ms": 500_000})

    def opened_for(count):
        assert {stream.next()["gpus"][0]["state"] for _ in range(count)} == {"ok"}
        return openings.take() & WAKING

    harmless = {"5"} if kind == "amd" else set()  # its fdinfo
    until(lambda: opened_for(5) == harmless)
    assert opened_for(10) == harmless


def test_a_busy_client_ends_the_pause(machine, drm, proc):
    card = drm.amd({"power/control": "auto", "power/autosuspend_delay_ms": 55000})
    opens(proc, proc.add(100), card, 1, memory_vram="100 MiB")
    stream = machine.stream()
    stream.next()
    card.set({"gpu_busy_percent": 80})
    opens(proc, 100, card, 1, memory_vram="100 MiB", engine_gfx="100000000 ns")
    first_gpu(stream, lambda gpu: gpu["util_percent"] == 80)


def test_an_allocation_ends_the_pause(machine, drm):
    card = drm.amd({"power/control": "auto", "power/autosuspend_delay_ms": 55000})
    stream = machine.stream()
    stream.next()
    card.set({"gpu_busy_percent": 80, "mem_info_vram_used": 12 * GIB})
    assert first_gpu(stream, lambda gpu: gpu["memory_used_bytes"] == 12 * GIB)["util_percent"] == 80


def test_a_gpu_that_drives_a_display_is_read_without_pause(machine, drm):
    card = drm.amd({"power/control": "auto", "power/autosuspend_delay_ms": 55000})
    card.set({"card/card0-DP-1/enabled": "enabled", "card/card0-DP-1/dpms": "On"})
    stream = machine.stream()
    stream.next()
    card.set({"hwmon/temp1_input": 61000})
    first_gpu(stream, lambda gpu: gpu["temperature_celsius"] == 61)
