"""The scene's values come out under the right keys, in the right units."""

import getpass
import os
import re
import time
from datetime import datetime

import pytest
from fake_proc import BOOT_TIME, FakeProc
from harness import GIB, MIB, h100, uses


def test_every_gpu_reading(machine):
    now = time.time()
    machine.show(
        h100(
            util=87, memory_bus=33, memory_used_mib=20000, minor=6, fan=45, throttle=0x24,
            memory_temperature=55, graphics_clock=1900, memory_clock=2619, memory_clock_max=2620,
            video_clock=1755, sm_clock=1500, pstate=2, encoder=11, decoder=12, bar1_used_mib=5,
            bar1_total_mib=131072, energy_joules=123456.789, ecc_corrected=7, pcie_generation=4,
            ecc_corrected_lifetime=70, ecc_uncorrected_lifetime=3, pcie_width=8, compute_mode=3,
            remapped_rows=[3, 2, 0, 1], pcie_replays=17, power_limit_default_watts=690,
            retirement_pending=0, repair_pending=[0, 1], memory_unrepairable=0,
            sram_threshold_exceeded=1, recovery_action=4,
            gpm={"graphics_activity": 91.5, "sm_activity": 61.5, "sm_occupancy": 20, "tensor": 40,
                 "dram": 30},
            nvlink_rx_kib={"per_second": 1 << 20, "since": now}, nvlink_tx_kib=5,
        )
    )  # fmt: skip
    [gpu] = machine.status("--window", 1)["gpus"]
    assert gpu.pop("nvlink_rx_bytes_per_second") == pytest.approx(GIB, rel=0.25)
    assert gpu == {
        "index": 0, "uuid": "GPU-5e000000-0000-4000-8000-000000000000",
        "name": "NVIDIA H100 80GB HBM3", "pci_bus_id": "00000000:10:00.0", "minor_number": 6,
        "state": "ok", "processes_state": "ok", "compute_process_count": 0,
        "util_percent": 87, "memory_bus_percent": 33,
        "memory_used_bytes": 20000 * MIB, "memory_free_bytes": 61079 * MIB,
        "memory_reserved_bytes": 480 * MIB, "memory_total_bytes": 81559 * MIB,
        "memory_unattributed_bytes": 20000 * MIB, "unified_memory": False, "mig_enabled": False,
        "power_watts": 72.5, "power_limit_watts": 700, "temperature_celsius": 41,
        "slowdown_temperature_celsius": 89, "sm_clock_mhz": 1500, "sm_clock_max_mhz": 1980,
        "throttle_reasons": ["power_cap", "sw_thermal"], "pcie_generation": 4,
        "pcie_generation_max": 5, "pcie_width": 8, "pcie_width_max": 16, "ecc_corrected_count": 7,
        "ecc_uncorrected_count": 0, "ecc_corrected_lifetime_count": 70,
        "ecc_uncorrected_lifetime_count": 3, "xid_count": 0, "xid_last_code": None,
        "xid_last_time": None, "fan_percent": 45, "performance_state": 2,
        "energy_joules": 123456.789, "memory_temperature_celsius": 55, "graphics_clock_mhz": 1900,
        "memory_clock_mhz": 2619, "memory_clock_max_mhz": 2620, "video_clock_mhz": 1755,
        "bar1_used_bytes": 5 * MIB, "bar1_total_bytes": 128 * GIB, "encoder_percent": 11,
        "decoder_percent": 12, "persistence_mode": True, "compute_mode": "exclusive_process",
        "sm_activity_percent": 61.5, "sm_occupancy_percent": 20, "tensor_activity_percent": 40,
        "dram_activity_percent": 30, "nvlink_tx_bytes_per_second": 0,
        "pcie_rx_bytes_per_second": 6_000_000, "pcie_tx_bytes_per_second": 700_000,
        "remapped_rows_corrected_count": 3, "remapped_rows_uncorrected_count": 2,
        "row_remap_pending": False, "row_remap_failed": True, "pcie_replay_count": 17,
        "power_limit_default_watts": 690, "page_retirement_pending": False, "repair_pending": True,
        "memory_unrepairable": False, "sram_threshold_exceeded": True,
        "recovery_action": "drain_and_reset", "reported_fault": "none", "health": "faulty",
        "xid_gravest_code": None, "xid_gravest_time": None,
        "vendor": "nvidia", "driver": "nvidia", "util_source": "driver", "rocm_index": None,
        "tile_count": None, "ras_corrected_count": None, "ras_uncorrected_count": None,
        "graphics_activity_percent": 91.5, "unknown": {}, "mig": [],
    }  # fmt: skip


def test_unknown_readings_are_null_with_their_reason(machine):
    faults = {"nvmlDeviceGetPowerUsage": 4, "nvmlDeviceGetTemperature": 999}
    machine.show(h100(util=250, faults=faults, memory_used_mib=90000))
    [gpu] = machine.status()["gpus"]
    reasons = {
        "fan_percent": "unsupported",
        "power_watts": "denied",
        "temperature_celsius": "stale",
        "util_percent": "stale",
        "memory_used_bytes": "stale",
    }
    assert {key: (gpu[key], gpu["unknown"][key]) for key in reasons} == {
        key: (None, reason) for key, reason in reasons.items()
    }


@pytest.mark.parametrize("release", ["418", "470"])
def test_old_drivers_count_reserved_memory_as_used(machine, release):
    first, second = machine.process(), machine.process()
    machine.show(h100(throttle=4, processes=[uses(first, 1000), uses(second, 2000, type="G")]))
    snapshot = machine.status(env={"LD_LIBRARY_PATH": machine.libraries(release)})
    [gpu] = snapshot["gpus"]
    assert (gpu["memory_used_bytes"], gpu["memory_reserved_bytes"]) == (3480 * MIB, None)
    assert gpu["throttle_reasons"] == ["power_cap"]
    assert snapshot["findings"] == []
    assert [
        (row["pid"], row["type"], row["gpu_memory_bytes"]) for row in snapshot["processes"]
    ] == [
        (first.pid, "C", 1000 * MIB),
        (second.pid, "G", 2000 * MIB),
    ]


def test_a_real_process(machine):
    started = time.time()
    process = machine.process("/opt/conda/bin/python", "train.py", "--lr", "3e-4")
    machine.show(h100(processes=[uses(process, 1234, 42, memory_bus=9, encoder=3, decoder=4)]))
    [row] = machine.ps()
    expected = {
        "pid": process.pid, "ppid": os.getpid(), "gpu": 0, "type": "C", "resolved": True,
        "user": getpass.getuser(), "name": "cat", "gpu_memory_bytes": 1234 * MIB,
        "command": "/opt/conda/bin/python train.py --lr 3e-4", "sm_percent": 42,
        "sm_source": "driver", "memory_bus_percent": 9, "encoder_percent": 3, "decoder_percent": 4,
        "cpu_percent": None, "mig_uuid": None, "job_id": None, "rank": None,
    }  # fmt: skip
    assert {key: row[key] for key in expected} == expected
    assert datetime.fromisoformat(row["start_time"]).timestamp() == pytest.approx(started, abs=10)
    assert 0 < row["rss_bytes"] < 50 * MIB
    assert re.search(r"42 +1.2G .* train.py --lr 3e-4$", machine.run("ps").stdout)


def test_cpu_is_a_rate_in_data_and_a_lifetime_mean_in_tables(machine):
    proc = FakeProc(machine)
    machine.show(h100(processes=[uses(proc.add(50, start=100_000, cpu=100_000))]))
    [row] = machine.ps()
    assert (row["cpu_percent"], row["cpu_seconds"]) == (None, 1000)
    assert row["run_seconds"] == pytest.approx(4000, abs=10)
    assert datetime.fromisoformat(row["start_time"]).timestamp() == BOOT_TIME + 1000
    assert row["rss_percent"] == round(100 * 256 * os.sysconf("SC_PAGESIZE") / GIB, 2)
    assert machine.run("ps", "-o", "cpu", "--no-header").stdout.split() == ["25"]
    assert machine.ps("--window", 0.3)[0]["cpu_percent"] == 0


def test_a_busy_process_shows_cpu_use(machine):
    process = machine.start(["/bin/sh", "-c", "while :; do :; done"])
    machine.show(h100(processes=[uses(process)]))
    assert 1 < machine.ps("--window", 1)[0]["cpu_percent"] < 125


def test_lists_are_merged_and_never_added(machine):
    both, client = machine.process(), machine.process()
    entries = [uses(both, 700, type="CG"), uses(both, 700), uses(client, 50, sm=0, type="M")]
    machine.show(h100(memory_used_mib=750, processes=entries))
    snapshot = machine.status()
    assert [
        (row["type"], row["gpu_memory_bytes"], row["sm_percent"]) for row in snapshot["processes"]
    ] == [
        ("C+G", 700 * MIB, 50),
        ("M", 50 * MIB, None),
    ]
    assert snapshot["gpus"][0]["memory_unattributed_bytes"] == 0


def test_a_list_longer_than_the_first_buffer(machine):
    machine.show(h100(processes=[uses(5_000_000 + i, 1, sm=1) for i in range(300)]))
    assert [row["sm_percent"] for row in machine.ps()] == [1] * 300


@pytest.mark.parametrize(("others", "expected"), [([], (77, "device")), (["G"], (None, None))])
def test_the_gpus_figure_is_borrowed_only_by_a_lone_process(machine, others, expected):
    entries = [uses(machine.process(), type=kind) for kind in ["C", *others]]
    machine.show(h100(util=77, processes=entries, faults={"nvmlDeviceGetProcessUtilization": 3}))
    row = machine.ps()[0]
    assert (row["sm_percent"], row["sm_source"]) == expected


def test_no_samples_on_a_busy_gpu_is_not_idleness(machine):
    machine.show(h100(util=95, processes=[uses(machine.process(), sm=0)]))
    assert machine.ps()[0]["sm_percent"] is None


@pytest.mark.parametrize(("name", "unified"), [("NVIDIA GB10", True), ("NVIDIA Other", False)])
def test_unified_memory_needs_a_known_part(machine, name, unified):
    FakeProc(machine)
    machine.show(h100(name=name, memory_total_mib=None))
    [gpu] = machine.status()["gpus"]
    figures = (GIB // 4, GIB) if unified else (None, None)
    assert (gpu["unified_memory"], gpu["memory_used_bytes"], gpu["memory_total_bytes"]) == (
        unified,
        *figures,
    )


def test_mig_instances_come_and_go(machine):
    process = machine.process()
    big = {
        "profile": "3g.40gb",
        "gpu_instance": 2,
        "memory_total_mib": 40448,
        "gpm": {"sm_activity": 66},
    }
    machine.show(h100(gpm={}, mig=[big | {"processes": [uses(process, 7484)]}]))
    stream = machine.stream()
    snapshot = stream.until(lambda s: s["gpus"][0]["mig"][0]["sm_activity_percent"] == 66)
    [instance], [row] = snapshot["gpus"][0]["mig"], snapshot["processes"]
    assert (instance["profile"], instance["memory_used_bytes"]) == ("3g.40gb", 7484 * MIB)
    assert (row["mig_uuid"], row["sm_percent"]) == (instance["uuid"], None)
    assert snapshot["gpus"][0]["util_percent"] is None

    machine.show(h100(mig=[{"uuid": "MIG-new", "profile": "1g.10gb", "memory_total_mib": 9984}]))
    stream.until(lambda s: [mig["uuid"] for mig in s["gpus"][0]["mig"]] == ["MIG-new"])


def test_host_figures_leave_out_what_would_count_twice(machine):
    proc = FakeProc(machine)

    def advance(n):
        disks = ["sda", "sda1", "nvme0n1", "nvme0n1p1", "nvme0n10", "dm-0", "loop0"]
        proc.write(
            "diskstats", "".join(f" 8 0 {name} 1 0 {n * 2} 0 1 0 {n * 4} 0\n" for name in disks)
        )
        links = ["lo", "eth0", "eth0.7", "veth1", "ib0"]
        proc.write(
            "net/dev",
            "".join(f"{name:>6}:{n * 1024} 0 0 0 0 0 0 0 {n * 2048} 0\n" for name in links),
        )
        proc.write("stat", f"cpu  {n} 0 0 {n * 2} {n} 0 0 0\ncpu0 0\ncpu1 0\n")

    proc.write("loadavg", "1.50 2.25 3.00 1/100 7\n")
    proc.write(
        "meminfo", "MemTotal: 4096 kB\nMemAvailable: 1024 kB\nSwapTotal: 8 kB\nSwapFree: 6 kB\n"
    )
    advance(0)
    stream = machine.stream(interval=2)
    assert stream.next()["host"]["cpu_percent"] is None
    advance(1000)
    host = stream.next()["host"]
    assert (host["cpu_percent"], host["cpu_count"], host["load_5m"]) == (25, 2, 2.25)
    assert (host["memory_used_bytes"], host["swap_used_bytes"]) == (3 * MIB, 2048)
    received = host["network_rx_bytes_per_second"]
    rates = ["network_tx", "disk_read", "disk_write"]
    assert [host[f"{key}_bytes_per_second"] / received for key in rates] == pytest.approx(
        [2, 1.5, 3], rel=1e-3
    )
    assert host["disk_total_bytes"] == os.statvfs("/").f_blocks * os.statvfs("/").f_frsize


def test_slow_readings_are_never_over_five_seconds_old(machine):
    stream = machine.stream(interval=1)
    first = stream.next()
    machine.show(h100(temperature=70))
    fresh = stream.until(lambda s: s["gpus"][0]["temperature_celsius"] == 70)
    assert stream.seen.index(fresh) - stream.seen.index(first) <= 5
