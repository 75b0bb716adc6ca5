"""The readings of AMD's and Intel's GPUs, mostly on trees built from the kernel's source."""

import json
import shutil
import struct
from pathlib import Path

import pytest
from fake_drm import first_gpu, gpu_metrics, gpu_of, link, opens, put
from fake_proc import FakeProc
from harness import GIB, MIB, kinds, output_of, time_of, unshare

HOTSPOT = 1 << 36


@pytest.fixture(autouse=True)
def proc(machine):
    return FakeProc(machine)


def test_names_come_from_the_card_then_libdrm_then_pci_ids_then_the_id(machine, drm):
    drm.mi300x()
    drm.amd({"revision": "0xc0"})
    drm.amd({"revision": "0xc3"})
    drm.amd({"revision": None})
    drm.amd(pci_id="1002:FFF0")
    names = [gpu["name"] for gpu in machine.status()["gpus"]]
    assert names[:3] == ["AMD Instinct MI300X OAM", "AMD Radeon RX 6900 XT", "AMD Radeon RX 6800"]
    assert "6800/6800 XT / 6900 XT" in names[3]
    assert names[4] == "AMD GPU 1002:fff0"


def test_a_uuid_is_rocms_or_else_made_from_the_bus_id(machine, drm):
    for unique_id in ["84cb1c0ffee1234", b"", "aaaaaaaaaaaaaaaa", "aaaaaaaaaaaaaaaa", "0" * 16]:
        drm.amd({"unique_id": unique_id})
    uuids = [gpu["uuid"] for gpu in machine.status()["gpus"]]
    assert uuids[0] == "GPU-084cb1c0ffee1234"
    assert [uuid[:16] for uuid in uuids[1:]] == [f"PCI-0000:1{n}:00.0" for n in range(1, 5)]


def test_connectors_partition_cards_and_other_drivers_are_no_gpus(machine, drm):
    card = drm.mi300x()
    drm.add("ast", "1A03:2000", {})
    link(drm.root / "class/drm/card0-DP-1", card.folder)
    put(drm.root / "class/drm/card7/device/uevent", "MODALIAS=platform:amdgpu_xcp_0")
    assert gpu_of(machine)["pci_bus_id"] == "00000000:10:00.0"


def test_power_is_the_average_or_else_the_input(machine, drm):
    """MangoHud#1620, nvtop#244"""
    drm.amd({"hwmon/power1_input": 50_000_000})
    drm.amd({"hwmon/power1_average": None, "hwmon/power1_input": 50_000_000})
    drm.amd({"hwmon/power1_average": 0})  # an MI250's second die
    assert [gpu["power_watts"] for gpu in machine.status()["gpus"]] == [30, 50, None]


def test_temperature_is_the_edge_or_else_the_junction(machine, drm):
    """nvtop#514"""
    drm.amd()
    drm.mi300x()
    readings = [
        (gpu["temperature_celsius"], gpu["slowdown_temperature_celsius"])
        for gpu in machine.status()["gpus"]
    ]
    assert readings == [(45, 100), (52, 110)]


def test_the_hotspot_bit_counts_only_near_the_limit(machine, drm):
    """rocm-systems#11781, LACT#307"""
    card = drm.amd({"gpu_metrics": gpu_metrics((1, 3), 120, Q112=HOTSPOT), "gpu_busy_percent": 99})
    snapshot = machine.status()
    assert (snapshot["gpus"][0]["throttle_reasons"], snapshot["findings"]) == ([], [])

    card.set({"hwmon/temp2_input": 109000, "hwmon/temp1_input": 88000})
    (finding,) = machine.status()["findings"]
    assert finding["message"] == "GPU 0 is slowed by heat to 500 of 2500 MHz, at 88°C"


@pytest.mark.parametrize("busy", ["65535", b"", b"\0" * 4096, "-1", "12x", None])
def test_a_busy_file_that_fails_is_unknown_and_never_zero(machine, drm, busy):
    """btop#1794"""
    drm.amd({"gpu_busy_percent": busy})
    assert gpu_of(machine)["util_percent"] is None


def test_without_a_busy_file_the_clients_sum_stands_in(machine, drm, proc):
    card = drm.amd({"gpu_busy_percent": None})
    opens(proc, proc.add(100), card, 1, memory_vram="100 MiB")
    gpu = gpu_of(machine, "--window", 0.3)
    assert (gpu["util_percent"], gpu["util_source"]) == (0, "fdinfo")


def test_each_missing_empty_or_junk_file_costs_only_its_own_values(machine, drm):
    """qmassa#37"""
    card = drm.mi300x({"gpu_busy_percent": 7})
    whole = gpu_of(machine)
    files = [path for path in card.device.rglob("*") if path.is_file() and path.name != "uevent"]
    assert len(files) > 20
    for path in files:
        original = path.read_bytes()
        for contents in [None, b"", b"\xff\0junk"]:
            put(path, contents)
            snapshot = machine.status()
            (gpu,) = snapshot["gpus"]
            changed = {key for key in whole if gpu[key] != whole[key]} - {"unknown", "name"}
            assert all(gpu[key] is None for key in changed), (path, changed)
            assert len(changed) <= 3, (path, changed)
            assert snapshot["findings"] == []
        put(path, original.ljust(4096, b"\0"))
        assert gpu_of(machine) == whole, path


def test_a_sensor_that_vanishes_is_unknown_and_a_card_that_does_is_lost(machine, drm):
    card = drm.amd()
    drm.amd()
    stream = machine.stream()
    first_gpu(stream, lambda gpu: gpu["temperature_celsius"] == 45)
    card.set({"hwmon/temp1_input": None})
    assert first_gpu(stream, lambda gpu: gpu["temperature_celsius"] is None)["power_watts"] == 30

    shutil.copytree(card.device, machine.folder / "kept", symlinks=True)
    shutil.rmtree(card.device)
    snapshot = stream.until(lambda snapshot: kinds(snapshot) == ["gpu_lost"])
    assert [gpu["state"] for gpu in snapshot["gpus"]] == ["lost", "ok"]
    assert "amdgpu" in snapshot["findings"][0]["cure"]
    (machine.folder / "kept").replace(card.device)
    first_gpu(stream, lambda gpu: gpu["power_watts"] == 30)


@pytest.mark.threads
def test_a_read_that_hangs_holds_back_no_other_gpu(machine, drm):
    drm.amd().hang("gpu_busy_percent")
    drm.amd()
    drm.xe()
    snapshot = machine.status("--timeout", 1, code=4)
    assert [gpu["state"] for gpu in snapshot["gpus"]] == ["stale", "ok", "ok"]
    assert snapshot["gpus"][0]["name"] == "AMD Radeon RX 6900 XT"
    assert kinds(snapshot) == ["driver_hung"]
    assert "Xid" not in snapshot["findings"][0]["cure"]


def test_an_apus_memory_is_vram_and_gtt_within_the_ram(machine, drm, proc):
    """gpustack#4848, ROCm#6004"""
    proc.write("meminfo", f"MemTotal: {124 * MIB} kB\nMemAvailable: {100 * MIB} kB\n")
    files = {"hwmon/in1_label": "vddnb", "mem_info_vram_total": 512 * MIB}
    card = drm.amd(files | {"mem_info_gtt_total": 62 * GIB, "mem_info_gtt_used": 30 * GIB})
    opens(proc, proc.add(100), card, 1, memory_vram="10 MiB", memory_gtt="29000 MiB")
    snapshot = machine.status()
    (gpu,) = snapshot["gpus"]
    assert (gpu["unified_memory"], gpu["memory_unattributed_bytes"]) == (True, None)
    assert gpu["memory_total_bytes"] == 62 * GIB + 512 * MIB
    assert gpu["memory_used_bytes"] == 30 * GIB + 20 * MIB
    assert snapshot["processes"][0]["gpu_memory_bytes"] == 29010 * MIB
    card.set({"mem_info_gtt_total": 128 * GIB})
    assert gpu_of(machine)["memory_total_bytes"] == 124 * GIB + 512 * MIB


def test_the_link_is_that_of_the_cards_own_upstream_port(machine, drm):
    """nvtop#344, LACT#334"""
    inside = {"current_link_speed": "2.5 GT/s PCIe", "current_link_width": 1}
    drm.amd({"current_link_speed": "16.0 GT/s PCIe", "current_link_width": 16}, switch=("8.0", 4))
    drm.amd({"current_link_speed": "8.0 GT/s PCIe", "current_link_width": 16})
    drm.xe(inside, switch=("16.0", 8))
    drm.xe(inside)
    links = [(gpu["pcie_generation"], gpu["pcie_width"]) for gpu in machine.status()["gpus"]]
    assert links == [(3, 4), (3, 16), (4, 8), (None, None)]


def test_intels_power_is_the_growth_of_a_counter_that_moves(machine, drm):
    """MangoHud#1793"""
    card = drm.capture("intel/b580-6.16").set({"power/control": "on"})
    stream = machine.stream()
    before = stream.next()["gpus"][0]
    assert (before["power_watts"], before["energy_joules"]) == (None, 29523.753)
    card.set({"hwmon/energy2_input": 29523753173 + 25_000_000})
    after = first_gpu(stream, lambda gpu: gpu["power_watts"])
    seconds = time_of(stream.seen[-1]) - time_of(stream.seen[-2])
    assert after["power_watts"] == pytest.approx(25 / seconds, rel=0.5)
    card.set({"hwmon/energy2_input": 10**14})
    assert first_gpu(stream, lambda gpu: gpu["energy_joules"] == 10**8)["power_watts"] is None


def test_intels_reasons_for_throttling(machine, drm):
    reasons = {"status": 1, "reason_pl1": 1, "reason_thermal": 1, "reason_prochot": 0}
    drm.xe({f"tile0/gt0/freq0/throttle/{name}": value for name, value in reasons.items()})
    drm.add("i915", "8086:56A5", {"card/gt/gt0/throttle_reason_status": 1}).set(
        {"card/gt/gt0/throttle_reason_vr_tdc": 1}
    )
    found = [gpu["throttle_reasons"] for gpu in machine.status()["gpus"]]
    assert found == [["power_cap", "sw_thermal"], ["board_limit"]]


@pytest.mark.parametrize("driver", ["i915", "xe"])
@pytest.mark.parametrize("used", [3 * GIB, 0])
def test_intels_memory_is_asked_of_the_render_node(machine, drm, driver, used):
    drm.add(driver, "8086:56A0", {})
    shim = machine.folder / "query.so"
    output_of("cc", "-shared", "-fPIC", "-o", shim, Path(__file__).with_name("intel_query.c"))
    setup = "mount -t tmpfs none /dev && mkdir /dev/dri && touch /dev/dri/renderD128 /dev/null"
    prefix = [*unshare("-m"), "sh", "-c", f'{setup} && LD_PRELOAD={shim} exec "$@"', "sh"]
    sanitizer = machine.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    gpu = gpu_of(machine, prefix=prefix, env={"USED": str(used), "ASAN_OPTIONS": sanitizer})
    assert (gpu["memory_total_bytes"], gpu["memory_used_bytes"]) == (12 * GIB, used or None)
    assert gpu["unknown"].get("memory_used_bytes") == (None if used else "denied")


def tagged(*entries):
    body = b"".join(
        struct.pack(f"<Q{len(values)}{code}", len(values) | key << 10 | kind << 20, *values)
        for key, code, kind, values in entries
    )
    return struct.pack("<HBBi", 8 + len(body), 1, 9, len(entries)) + body


@pytest.mark.parametrize(
    ("table", "joules"),
    [
        (gpu_metrics((1, 4), 288, Q24=7 << 16), 7),
        (gpu_metrics((1, 5), 360, Q24=1, Q88=7 << 16), 7),
        (gpu_metrics((1, 6), 1664, Q16=7 << 16), 7),
        (gpu_metrics((1, 7), 2208, Q24=7 << 16), 7),
        (gpu_metrics((1, 8), 3872, Q24=7 << 16), 7),
        (tagged((0, "H", 2, [50, 51, 52]), (7, "Q", 6, [7 << 16])), 7),
        (gpu_metrics((1, 5), 360), None),
        (gpu_metrics((1, 5), 368, Q88=7 << 16), None),
        (gpu_metrics((1, 5), 360, Q88=7 << 16)[:200], None),
        (gpu_metrics((1, 10), 360, Q88=7 << 16), None),
    ],
    ids=range(10),
)
def test_energy_needs_an_exact_version_and_size(machine, drm, table, joules):
    drm.mi300x({"gpu_metrics": table})
    assert gpu_of(machine)["energy_joules"] == joules


def test_mi300s_throttling_is_a_share_of_its_ticks(machine, drm):
    def table(ticks, power, heat):
        return gpu_metrics((1, 7), 2208, I40=ticks, I44=0, I48=power, I52=heat, I56=0, I60=0)

    card = drm.mi300x({"gpu_metrics": table(1000, 900, 900), "gpu_busy_percent": 100})
    stream = machine.stream()
    assert stream.next()["gpus"][0]["throttle_reasons"] is None
    card.set({"gpu_metrics": table(2000, 1800, 910)})
    assert first_gpu(stream, lambda gpu: gpu["throttle_reasons"])["throttle_reasons"] == [
        "power_cap"
    ]
    assert stream.seen[-1]["findings"] == []
    card.set({"gpu_metrics": table(3000, 1800, 1700)})
    assert "heat" in stream.until(kinds)["findings"][0]["message"]


def test_a_lowered_power_limit_is_cured_in_amds_words(machine, drm):
    files = {"gpu_metrics": gpu_metrics((1, 3), 120, Q112=1), "hwmon/power1_cap": 120_000_000}
    drm.amd(files | {"gpu_busy_percent": 99})
    (finding,) = machine.status()["findings"]
    assert "the limit is 120 W, and the default 289 W" in finding["message"]
    assert "amd-smi" in finding["cure"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"umc_err_count": "ue: 0\nce: 12"}, None),
        ({"umc_err_count": "Query currently inaccessible"}, None),
        ({"gpu_vram_bad_pages": "0x00000001 : 0x00001000 : R"}, None),
        ({"umc_err_count": "ue: 1\nce: 0\nde: 2"}, "has had 3 uncorrected memory errors"),
        ({"gfx_err_count": "ue: 1\nce: 0"}, "has had 1 uncorrected error outside its memory"),
        ({"gpu_vram_bad_pages": "0x00000001 : 0x00001000 : P"}, "a bad memory page waits"),
    ],
)
def test_ras_errors(machine, drm, files, message):
    drm.mi300x({f"ras/{name}": text for name, text in files.items()})
    snapshot = machine.status()
    assert [message in each["message"] for each in snapshot["findings"]] == [True] * bool(message)
    assert "nvidia" not in json.dumps(snapshot["findings"]).lower()
    if "inaccessible" in str(files):
        assert snapshot["gpus"][0]["ecc_uncorrected_count"] is None
